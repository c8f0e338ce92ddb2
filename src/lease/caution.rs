//! Noticing that the store may have lost writes.
//!
//! Before each claim and renewal, a generator takes a *look* at the store: it reads the store's clock, its incarnation and the
//! service's note. If the incarnation isn't the one in the note, the store has restarted or failed over since.
//!
//! A lost write can have leased its node for one lease length at most. So whoever notices a loss writes a time into the
//! note that is the longest lease and a margin away. Until then the service is in a *period of caution*: any record may
//! be older than it should be, and a node that looks free may have a holder.

use std::time::Duration;

use super::note::Note;
use super::pace::HURRIED_RETURN_MILLIS;
use super::skew::StoreTime;
use super::{BIGINT, DEFAULT_LEASE, Lease};
use crate::clock::millis;
use crate::store::{Checkup, Service, StoreError, StoreErrorKind, envelope};

/// Covers a host's clock that is 1 s ahead of the old server's, and a new server's that is 1 s behind it.
const MARGIN_MILLIS: u64 = 2000;
/// A host whose clock is further ahead of the store's writes the excess into the note, and the margin grows by that.
const ALLOWED_LEAD_MILLIS: u64 = 1000;
/// A write of the note fails when another generator has just changed it, usually to what this one wanted too.
const MAX_NOTE_WRITES: usize = 8;
/// On a forgetful store claimants must wait out every period of caution, so the leases that set its length are limited.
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
    /// A write that is decided on this look counts only if the store still has this incarnation afterwards.
    pub incarnation: Option<String>,
    /// This host's clock when the answer came, in Unix milliseconds.
    pub now: u64,
    /// This host's clock when the question was sent.
    asked_at: u64,
    /// The store's clock, unless the store runs on this host's.
    store_clock: Option<u64>,
}

impl Look {
    pub fn store_now(&self) -> u64 {
        self.store_clock.unwrap_or(self.now)
    }

    /// How far this host's clock is ahead of the store's beyond what is allowed, rounded up to whole seconds.
    fn excess_lead(&self) -> u64 {
        let Some(store_clock) = self.store_clock else { return 0 };
        // By `now`, a slow answer would pass for a clock that is ahead.
        let lead = self.asked_at.saturating_sub(store_clock.saturating_add(ALLOWED_LEAD_MILLIS));
        lead.next_multiple_of(1000)
    }
}

impl Lease {
    /// Checks the clocks, and brings the service's note up to date. That starts a period of caution if one is due.
    pub(super) fn look(&mut self, occasion: Occasion) -> Result<Look, StoreError> {
        for _ in 0..MAX_NOTE_WRITES {
            let (checkup, look) = self.ask_the_store()?;
            let stored = note_in(&checkup, &self.terms.service)?;

            // Start from the store's note. If that is gone, the last one that we read is the best that we have.
            let old = stored.clone().or_else(|| self.note.clone());
            let is_loss = is_another_incarnation(&checkup, old.as_ref()) || occasion == Occasion::RecordLost;
            let mut note = old.clone().unwrap_or_default();
            if is_loss {
                note.keep_peaks(look.store_now());
            }
            self.add_what_we_know(&mut note, &look);

            if checkup.is_forgetful() {
                self.adapt_to_forgetting()?;
                if stored.is_none() {
                    self.write_first_note(note)?;
                    continue;
                }
            }

            // After a loss, start a period of caution, or lengthen the one that is running.
            let caution_before = note.caution_until;
            if is_loss {
                let had_no_spares = note.has_no_spares && self.is_period_running(caution_before, &look);
                note.has_no_spares = had_no_spares || may_have_lost_all(&checkup, old.as_ref());
                note.caution_until = note.caution_until.max(Some(self.lost_writes_end(&note, &look, occasion)));
            }
            note.incarnation = checkup.incarnation().map(envelope::hash).or(note.incarnation);

            // If another generator has changed the note meanwhile, start again from its version.
            if !self.save_note(&note, stored.as_ref(), &checkup, occasion)? {
                continue;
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

    /// One checkup. It fails if this host's clock is too far from the store's.
    fn ask_the_store(&mut self) -> Result<(Checkup, Look), StoreError> {
        let clock = &self.word.clock;
        let asked_at = millis(clock.now());
        let uptime_before = clock.uptime();
        let checkup = self.store.checkup(&self.terms.service)?;
        let now = clock.now();
        let uptime = clock.uptime();

        self.guard.check(now, uptime, StoreTime::of(&checkup, uptime.saturating_sub(uptime_before)))?;
        let incarnation = checkup.incarnation().map(str::to_owned);
        let look = Look { incarnation, now: millis(now), asked_at, store_clock: checkup.clock_millis() };
        Ok((checkup, look))
    }

    /// Adds what we have read earlier, which the store may have lost since, and our own lease, lead and floor.
    fn add_what_we_know(&self, note: &mut Note, look: &Look) {
        if let Some(remembered) = &self.note {
            note.recall(remembered, look.store_now());
        }
        note.declare(millis(self.terms.length), look.excess_lead(), look.store_now());
        if let Some(floor) = &self.terms.floor {
            note.raise_floor(floor);
        }
    }

    /// Writes `note` in place of `stored`, if that is needed. False if it had to be written and wasn't.
    fn save_note(
        &mut self,
        note: &Note,
        stored: Option<&Note>,
        checkup: &Checkup,
        occasion: Occasion,
    ) -> Result<bool, StoreError> {
        if !checkup.keeps_notes() || stored == Some(note) {
            return Ok(true);
        }
        // A program is waiting for this claim. If a new service's note would only say that leases last no longer than
        // the default, which is what the others assume without one, it is left to the first renewal.
        let is_assumed_anyway = checkup.incarnation().is_none() && note.has_only_a_lease_within(millis(DEFAULT_LEASE));
        if occasion == Occasion::Claim && stored.is_none() && is_assumed_anyway {
            return Ok(true);
        }
        if self.store.replace_note(&self.terms.service, checkup.note(), &note.to_string())? {
            return Ok(true);
        }
        // A process that was stopped while writing the note keeps it locked. That must not end every other lease, so a
        // renewal goes ahead if it had nothing new to say.
        Ok(occasion == Occasion::Renewal && stored.is_some_and(|stored| note.only_confirms(stored)))
    }

    /// Gives a service on a forgetful store a note with no incarnation, so that the next look starts a period of caution.
    ///
    /// The period's end isn't written here. This write expects no note, so it could be delayed past the next wipe and still
    /// succeed. With an end in it, that later wipe would seem to be long over.
    fn write_first_note(&mut self, note: Note) -> Result<(), StoreError> {
        let blank = Note { incarnation: None, caution_until: None, ..note };
        self.store.replace_note(&self.terms.service, None, &blank.to_string()).map(drop)
    }

    fn adapt_to_forgetting(&mut self) -> Result<(), StoreError> {
        // A claimant that can't wait for a period's end takes a node that only looks free. Here that would happen at every
        // restart of the store.
        if self.terms.length > LONGEST_FORGETFUL_LEASE {
            let message = "this store can forget its leases, and claims must then wait until they have ended. Use a lease \
                           of 60 s at most";
            return Err(StoreError::new(StoreErrorKind::InvalidInput, message));
        }
        self.pace.hurry();
        self.store.allowed = self.pace.call;
        Ok(())
    }

    /// The time by which every lease has ended that the store may have lost before this look.
    fn lost_writes_end(&self, note: &Note, look: &Look, occasion: Occasion) -> u64 {
        let mut end = look.store_now().saturating_add(note.lease.millis).saturating_add(margin(note));
        // The store may have forgotten the longest lease too. Its holder needs the time to come back and say so.
        if note.has_no_spares {
            end = end.max(look.store_now().saturating_add(HURRIED_RETURN_MILLIS));
        }
        // Our own record may be among the lost writes.
        end = end.max(self.ceiling_millis);
        // When a whole fleet finds its records lost, rounding up to a second makes most of them agree with the note as it
        // is. They then needn't write it.
        let step = if occasion == Occasion::RecordLost { 1000 } else { 1 };
        end.min(BIGINT - step).next_multiple_of(step)
    }

    /// Whether, since our last look, the store has got another incarnation or someone has found writes missing.
    pub(super) fn has_store_changed(&mut self, incarnation: Option<&str>) -> Result<bool, StoreError> {
        let checkup = self.store.checkup(&self.terms.service)?;
        let caution_until = note_in(&checkup, &self.terms.service)?.and_then(|note| note.caution_until);
        Ok(checkup.incarnation() != incarnation || (checkup.keeps_notes() && caution_until != self.caution_until()))
    }

    /// The end of the latest period of caution, which may be long past.
    pub(super) fn caution_until(&self) -> Option<u64> {
        self.note.as_ref()?.caution_until
    }

    /// Whether a period of caution is running, by the store's clock or by this host's.
    pub(super) fn is_under_caution(&self, look: &Look) -> bool {
        self.is_period_running(self.caution_until(), look)
    }

    fn is_period_running(&self, caution_until: Option<u64>, look: &Look) -> bool {
        caution_until.is_some_and(|until| look.store_now() <= until || !self.has_passed(until, look))
    }

    /// Whether a lease that ends at `until` is still running by every host's clock, so that nobody can have taken its node.
    pub(super) fn is_surely_running(&self, until: u64, look: &Look) -> bool {
        // A store without a clock serves one host, whose processes all read the same time. So it needs no margin.
        let margin = self.note.as_ref().filter(|_| look.store_clock.is_some()).map_or(0, margin);
        look.store_now().saturating_add(margin) <= until
    }
}

/// For a caller that doesn't write the note: the end of the latest period of caution, which may be long past.
///
/// If the store has changed and no generator has noticed yet, it is the end of the period that one would start now.
pub(super) fn doubt_ends_at(checkup: &Checkup, known: Option<&Note>, store_now: u64) -> Option<u64> {
    let noted_end = known.and_then(|note| note.caution_until);
    if !is_another_incarnation(checkup, known) {
        return noted_end;
    }
    let lease = known.map_or(millis(DEFAULT_LEASE), |note| note.lease.millis);
    let shortest = if checkup.is_forgetful() { HURRIED_RETURN_MILLIS } else { 0 };
    let period = lease.saturating_add(known.map_or(MARGIN_MILLIS, margin)).max(shortest);
    noted_end.max(Some(store_now.saturating_add(period)))
}

pub(super) fn note_in(checkup: &Checkup, service: &Service) -> Result<Option<Note>, StoreError> {
    let note = checkup.note().map(str::parse::<Note>).transpose();
    note.map_err(|error| error.at(format_args!("the note of service `{service}`")))
}

/// What is added to a lease's length, to allow for clocks that differ.
fn margin(note: &Note) -> u64 {
    MARGIN_MILLIS.saturating_add(note.lead.millis)
}

/// Whether the store may have lost writes since `known` was written.
fn is_another_incarnation(checkup: &Checkup, known: Option<&Note>) -> bool {
    match (checkup.incarnation(), known.and_then(|note| note.incarnation)) {
        (Some(incarnation), Some(last_seen)) => envelope::hash(incarnation) != last_seen,
        // The service looks new. But a replica may have been promoted before it received the service's first write, and a
        // forgetful store may have been emptied.
        (Some(_), None) => checkup.is_promoted() || checkup.is_forgetful(),
        (None, _) => false,
    }
}

/// Whether the loss may have reached the claims of spares, from an earlier period of caution.
///
/// A promoted replica lacks only the last moments. But a forgetful store that was emptied, or has restarted from its last
/// snapshot, may lack hours of writes.
fn may_have_lost_all(checkup: &Checkup, known: Option<&Note>) -> bool {
    let was_emptied = known.is_none_or(|note| note.incarnation.is_none());
    let has_restarted = is_another_incarnation(checkup, known) && !checkup.is_promoted();
    checkup.is_forgetful() && (was_emptied || has_restarted)
}
