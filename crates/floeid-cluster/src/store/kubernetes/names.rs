//! The names of a service's Lease objects. Stored objects have them, so these rules must never change.
//!
//! A service's name may have `_`, `..` or a `-` at its end, and 64 characters. An object's name may have none of the
//! first three, and a label only 63 characters.

use floeid::store::Service;

const LONGEST_LABEL: usize = 63;

pub(super) struct Names {
    /// What the name of each of the service's objects starts with. No two services have the same.
    stem: String,
    /// Narrows a listing. Services with similar names can share it.
    pub(super) label: String,
}

impl Names {
    pub(super) fn of(service: &Service) -> Self {
        let name = service.as_str();
        let hyphenated = name.replace(['_', '.'], "-");
        let readable = hyphenated.trim_end_matches('-');
        let mut stem = format!("floeid.{readable}.");
        if readable != name {
            // One letter for each hyphen, underscore and dot says what the name really was.
            let letter = |mark| [('-', 'h'), ('_', 'u'), ('.', 'd')].into_iter().find(|pair| pair.0 == mark);
            stem.extend(name.chars().filter_map(letter).map(|pair| pair.1).chain(['.']));
        }
        let label = readable.get(..LONGEST_LABEL).unwrap_or(readable).trim_end_matches('-').to_owned();
        Self { stem, label }
    }

    /// `what` is a node, `layout` or `note`.
    pub(super) fn object(&self, what: impl std::fmt::Display) -> String {
        format!("{}{what}", self.stem)
    }

    /// The node that this object is the record of, if it is one of this service's.
    pub(super) fn node_of(&self, object: &str) -> Option<u64> {
        object.strip_prefix(&self.stem)?.parse().ok()
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::Names;

    fn names(service: &str) -> Names {
        Names::of(&service.parse().unwrap())
    }

    /// Never edit these: every later release must find the same objects.
    #[test]
    fn format_1() {
        assert_eq!(names("order-service").object(7), "floeid.order-service.7");
        assert_eq!(names("my_shop-eu.v2_").object("note"), "floeid.my-shop-eu-v2.uhdu.note");
        assert_eq!(names(&format!("{}.b", "a".repeat(62))).label, "a".repeat(62));
    }

    #[test]
    fn no_service_takes_an_object_of_another_for_its_own() {
        let endings = (0..6u32.pow(4))
            .map(|number| [1, 6, 36, 216].map(|unit| ["", "-", "_", ".", "u", "1"][(number / unit % 6) as usize]));
        let services = HashSet::<String>::from_iter(endings.map(|ending| format!("a{}", ending.concat())));
        let objects = Vec::from_iter(services.iter().map(|service| names(service).object(1)));
        for service in services.iter().map(|service| names(service)) {
            assert_eq!(objects.iter().filter_map(|object| service.node_of(object)).collect::<Vec<_>>(), [1]);
        }
    }
}
