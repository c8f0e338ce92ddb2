//! The look at the store that comes before each write, and noticing there that writes may have been lost.
//!
//! A lost write reserved its node for one lease at most. So whoever notices a loss writes down a time that is one lease
//! and a margin away, and until then the service is *under caution*: any record may hide a later one that was lost.

use std::time::Duration;

use super::note::Note;
use super::pace::HURRIED_RETURN_MILLIS;
use super::{BIGINT, DEFAULT_LEASE, Lease};
use crate::clock::millis;
use crate::store::{Checkup, Service, StoreError, StoreErrorKind, envelope};

/// Covers a host's clock that is 1 s ahead of the old server's, and a new server's that is 1 s behind it.
const MARGIN_MILLIS: u64 = 2000;
/// A host that is further ahead of the store says so in the note, and the margin grows by the rest.
const ALLOWED_LEAD_MILLIS: u64 = 1000;
/// Each failed attempt means that another generator changed the note, usually to what this one wanted.
const MAX_NOTE_WRITES: usize = 8;
/// A claimant can wait for this, and the margin.
const LONGEST_FORGETFUL_LEASE: Duration = Duration::from_secs(60);

/// Why a generator looks at the store.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Occasion {
    Claim,
    Renewal,
    /// Its own record is missing, or older than it wrote.
    RecordLost,
}

/// What one look showed. The note that came with it is in [`Lease::note`].
pub(super) struct Look {
    /// A write that is decided on this look counts only while the store is still this incarnation.
    pub incarnation: Option<String>,
    /// This host's clock, in Unix milliseconds.
    pub now: u64,
    /// The store's clock, unless that is this host's too.
    store_clock: Option<u64>,
}

impl Look {
    pub fn store_now(&self) -> u64 {
        self.store_clock.unwrap_or(self.now)
    }
}

impl Lease {
    /// Checks the clocks, and brings the service's note up to date.
    pub(super) fn look(&mut self, occasion: Occasion) -> Result<Look, StoreError> {
        for _ in 0..MAX_NOTE_WRITES {
            // Read before the call, so that a slow answer can't pass for a clock that is ahead.
            let asked_at = millis(self.word.clock.now());
            let uptime_before = self.word.clock.uptime();
            let checkup = self.store.checkup(&self.terms.service)?;
            let (now, uptime) = (self.word.clock.now(), self.word.clock.uptime());
            // The store read its clock at some moment of the call, which on an overloaded host can be long ago.
            let taken = millis(uptime.saturating_sub(uptime_before));
            let store_by_now = checkup.clock_millis().map(|then| millis(now).clamp(then, then.saturating_add(taken)));
            self.guard.check(now, uptime, store_by_now)?;
            let incarnation = checkup.incarnation().map(str::to_owned);
            let look = Look { incarnation, now: millis(now), store_clock: checkup.clock_millis() };

            let stored = note_in(&checkup, &self.terms.service)?;
            // Where the store has no note, this generator goes on from the last one that it knew.
            let old = stored.clone().or_else(|| self.note.clone());
            let is_loss = is_another_incarnation(&checkup, old.as_ref()) || occasion == Occasion::RecordLost;
            let mut note = old.clone().unwrap_or_default();
            if is_loss {
                note.keep_peaks(look.store_now());
            }
            self.add_what_we_know(&mut note, &look, asked_at);

            if checkup.is_forgetful() {
                self.adapt_to_forgetting()?;
                if stored.is_none() {
                    // A period's end is worked out only once a note exists. If it went into this write, and the write were
                    // delayed past the next wipe, that wipe would seem to be long over.
                    let blank = Note { incarnation: None, caution_until: None, ..note };
                    self.store.replace_note(&self.terms.service, None, &blank.to_string())?;
                    continue;
                }
            }

            let caution_before = note.caution_until;
            if is_loss {
                let is_same_period = self.is_running(caution_before, &look);
                note.has_no_spares =
                    (note.has_no_spares && is_same_period) || may_have_lost_all(&checkup, old.as_ref());
                note.caution_until = note.caution_until.max(Some(self.lost_writes_end(&note, &look, occasion)));
            }
            note.incarnation = checkup.incarnation().map(envelope::hash).or(note.incarnation);

            // A new service with nothing unusual to note leaves that to its first renewal, which nobody waits on.
            let is_ordinary = look.incarnation.is_none() && note.is_within(millis(DEFAULT_LEASE));
            let is_new_and_ordinary = occasion == Occasion::Claim && stored.is_none() && is_ordinary;
            let must_write = checkup.keeps_notes() && stored.as_ref() != Some(&note) && !is_new_and_ordinary;
            if must_write && !self.store.replace_note(&self.terms.service, checkup.note(), &note.to_string())? {
                // A process that was stopped while writing the note must not end every other lease.
                let can_wait =
                    occasion == Occasion::Renewal && stored.is_some_and(|stored| note.only_confirms(&stored));
                if !can_wait {
                    continue;
                }
            }
            if let Some(until) = note.caution_until.filter(|_| note.caution_until != caution_before) {
                self.journal.began_caution(until, note.has_no_spares);
            }
            self.note = Some(note);
            return Ok(look);
        }
        let message = format!("the note of service `{}` is busy: other processes keep writing it", self.terms.service);
        Err(StoreError::new(StoreErrorKind::Unavailable, message))
    }

    /// This generator's own lease, lead and floor, and whatever it has read before that the store may have lost since.
    fn add_what_we_know(&self, note: &mut Note, look: &Look, asked_at: u64) {
        if let Some(remembered) = &self.note {
            note.recall(remembered, look.store_now());
        }
        let lead = asked_at.saturating_sub(look.store_now().saturating_add(ALLOWED_LEAD_MILLIS));
        let lead = if look.store_clock.is_some() { lead.next_multiple_of(1000) } else { 0 };
        note.declare(millis(self.terms.length), lead, look.store_now());
        self.terms.floor.iter().for_each(|floor| note.raise_floor(floor));
    }

    fn adapt_to_forgetting(&mut self) -> Result<(), StoreError> {
        // Elsewhere a claimant that can't wait takes a spare. Here every restart would make it gamble.
        if self.terms.length > LONGEST_FORGETFUL_LEASE {
            let message = "this store can forget its leases, and claims must then wait until they have ended. Use a lease \
                           of 60 s at most";
            return Err(StoreError::new(StoreErrorKind::InvalidInput, message));
        }
        self.pace.hurry();
        self.store.allowed = self.pace.call;
        Ok(())
    }

    /// A time that no write reserved a node past, if it was lost before this look.
    fn lost_writes_end(&self, note: &Note, look: &Look, occasion: Occasion) -> u64 {
        let end = look.store_now().saturating_add(note.lease.millis).saturating_add(margin(note));
        // The longest lease may be forgotten too, so its holder must have the time to come and say so.
        let end =
            if note.has_no_spares { end.max(look.store_now().saturating_add(HURRIED_RETURN_MILLIS)) } else { end };
        // A whole fleet may find its records lost. With the time rounded up, only one holder a second has to write it.
        let step = if occasion == Occasion::RecordLost { 1000 } else { 1 };
        end.max(self.ceiling_millis).min(BIGINT - step).next_multiple_of(step)
    }

    /// Whether, since the last look, the store has become another incarnation or someone has found writes missing.
    pub(super) fn has_store_changed(&mut self, incarnation: Option<&str>) -> Result<bool, StoreError> {
        let checkup = self.store.checkup(&self.terms.service)?;
        let caution_until = note_in(&checkup, &self.terms.service)?.and_then(|note| note.caution_until);
        Ok(checkup.incarnation() != incarnation || (checkup.keeps_notes() && caution_until != self.caution_until()))
    }

    /// The end of the latest period of caution, which may be long past.
    pub(super) fn caution_until(&self) -> Option<u64> {
        self.note.as_ref()?.caution_until
    }

    /// Whether a period of caution is running by either clock.
    pub(super) fn is_under_caution(&self, look: &Look) -> bool {
        self.is_running(self.caution_until(), look)
    }

    fn is_running(&self, caution_until: Option<u64>, look: &Look) -> bool {
        caution_until.is_some_and(|until| look.store_now() <= until || !self.has_passed(until, look))
    }

    /// Whether a lease that ends at `until` is still running by every host's clock, so that nobody can have taken its node.
    pub(super) fn is_surely_running(&self, until: u64, look: &Look) -> bool {
        // A store without a clock serves one host, whose processes all read the same time.
        let margin = self.note.as_ref().filter(|_| look.store_clock.is_some()).map_or(0, margin);
        look.store_now().saturating_add(margin) <= until
    }
}

/// For a caller with no lease: a time after which no lost write hides a holder. It may be long past.
pub(super) fn doubt_ends_at(checkup: &Checkup, service: &Service, store_now: u64) -> Result<Option<u64>, StoreError> {
    let known = note_in(checkup, service)?;
    let is_unnoticed = is_another_incarnation(checkup, known.as_ref());
    let lease = known.as_ref().map_or(millis(DEFAULT_LEASE), |note| note.lease.millis);
    let note = known.unwrap_or_default();
    let whole_period = store_now.saturating_add(lease).saturating_add(margin(&note));
    Ok(note.caution_until.max(is_unnoticed.then_some(whole_period)))
}

pub(super) fn note_in(checkup: &Checkup, service: &Service) -> Result<Option<Note>, StoreError> {
    let note = checkup.note().map(str::parse::<Note>).transpose();
    note.map_err(|error| error.at(format_args!("the note of service `{service}`")))
}

fn margin(note: &Note) -> u64 {
    MARGIN_MILLIS.saturating_add(note.lead.millis)
}

fn is_another_incarnation(checkup: &Checkup, known: Option<&Note>) -> bool {
    match (checkup.incarnation(), known.and_then(|note| note.incarnation)) {
        (Some(incarnation), Some(last_seen)) => envelope::hash(incarnation) != last_seen,
        // A replica may have been promoted before it received the service's first write.
        (Some(_), None) => checkup.is_promoted() || checkup.is_forgetful(),
        (None, _) => false,
    }
}

/// A replica lags by moments. A forgetful store that was emptied, or restarted from its last snapshot, may lack hours of
/// writes, and among them the claims of spares in an earlier period of caution.
fn may_have_lost_all(checkup: &Checkup, known: Option<&Note>) -> bool {
    let was_emptied = known.is_none_or(|note| note.incarnation.is_none());
    let has_restarted = is_another_incarnation(checkup, known) && !checkup.is_promoted();
    checkup.is_forgetful() && (was_emptied || has_restarted)
}
