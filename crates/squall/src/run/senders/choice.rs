//! Chooses, among the instances that terraform was working on, the one that a call was made for.

use std::sync::Arc;

use squall_sim::{Entry, Place, Write};

use super::words::{self, Words};

/// An instance that terraform is working on.
pub(super) struct Candidate {
    pub place: Arc<Place>,
    /// The cloud that its provider calls, if squall knows the provider.
    pub cloud: Option<&'static str>,
    /// The words of its type, without their endings.
    pub stems: Vec<String>,
    /// The words of its values, as far as they are known.
    pub words: Words,
    /// Those of them that its plan knew.
    pub planned: Arc<Words>,
    /// The last words of its id and of its name.
    pub own_names: Words,
    /// No state has it, so the values that the plan did not know are missing from its words.
    pub is_incomplete: bool,
}

/// The words of a type such as `aws_iam_role_policy_attachment`, cut so that `ListAttachedRolePolicies` has them all.
pub(super) fn stems(type_name: &str) -> Vec<String> {
    let stem = |word: &str| {
        let endings = ["ment", "ship", "ion", "y", "s"];
        let cut = endings.iter().find_map(|ending| word.strip_suffix(ending));
        cut.filter(|cut| cut.len() > 3).unwrap_or(word).to_owned()
    };
    type_name.split('_').skip(1).map(stem).collect()
}

/// What there is to go by in a call.
pub(super) struct Clues {
    pub words: Words,
    /// Its operation, the kind of its object and its path.
    subject: String,
    creates: bool,
}

impl Clues {
    pub fn of(entry: &Entry) -> Self {
        let target = entry.url.split_once('/').map_or("", |(_, target)| target);
        let text = format!("{target} {}", entry.request);
        let text = percent_encoding::percent_decode_str(&text).decode_utf8_lossy();
        let mut words: Words = words::of_text(&text).collect();
        let written = entry.writes.iter().map(|written| &written.object);
        // An id starts with the account and the parents, which many objects share.
        let objects = entry.object.iter().chain(written);
        words.extend(objects.filter_map(|key| words::of_text(&key.id).last()));
        let kind = entry.object.as_ref().map_or("", |key| &key.kind);
        let path = target.split('?').next().unwrap_or_default();
        let subject = format!("{} {kind} {path}", entry.op).to_lowercase();
        let creates = entry.writes.iter().any(|it| it.write == Write::Create);
        Self {
            words,
            subject,
            creates,
        }
    }

    /// How well a type fits the call: how many of its words the call has, and their share in percent.
    fn fit(&self, candidate: &Candidate) -> (usize, usize) {
        let stems = &candidate.stems;
        let found = stems.iter().filter(|it| self.subject.contains(*it)).count();
        (found, 100 * found / stems.len().max(1))
    }

    /// Whether anything in the call points at this candidate.
    pub fn point_at(&self, candidate: &Candidate) -> bool {
        self.fit(candidate).0 > 0 || self.names(candidate)
    }

    pub fn names(&self, candidate: &Candidate) -> bool {
        !self.words.is_disjoint(&candidate.own_names)
    }

    /// The positions of the candidates that explain the call best. The values decide first, and then the types.
    pub fn best(&self, candidates: &[&Candidate]) -> Vec<usize> {
        if candidates.len() < 2 {
            return (0..candidates.len()).collect();
        }
        let shared_with = |candidate: &&Candidate| {
            let words = self.words.iter();
            Vec::from_iter(words.filter(|word| candidate.words.contains(*word)))
        };
        let shared: Vec<_> = candidates.iter().map(shared_with).collect();
        let all = || 0..candidates.len();

        // An incomplete candidate is excused for the words that it lacks, if it has one that no other has.
        let has_own_word = |at: usize| {
            let is_own = |word| all().all(|other| other == at || !shared[other].contains(word));
            shared[at].iter().any(is_own)
        };
        // So is one whose type alone fits what the call made, since a plan hides sensitive values.
        let is_maker = |at: usize| {
            let fits_less = |other| other == at || self.fit(candidates[other]).0 == 0;
            self.creates && all().all(fits_less)
        };
        let mut best = highest(all(), |at| {
            let is_excused = candidates[at].is_incomplete && (has_own_word(at) || is_maker(at));
            (
                is_excused && self.fit(candidates[at]).1 >= 50,
                shared[at].len(),
            )
        });
        // Nor can it be told from another instance of its block by anything but that instance's own id or name, or a
        // value that their plans differ in.
        let planned_apart = |winner: &Candidate, other: &Candidate| {
            let mut planned = self.words.intersection(&winner.planned);
            planned.any(|word| !other.planned.contains(word))
        };
        let siblings: Vec<_> = all()
            .filter(|at| candidates[*at].is_incomplete && !best.contains(at))
            .filter(|at| {
                best.iter().all(|winner| {
                    let winner = candidates[*winner];
                    winner.place.block == candidates[*at].place.block
                        && !winner.is_incomplete
                        && !self.names(winner)
                        && !planned_apart(winner, candidates[*at])
                })
            })
            .collect();
        best.extend(siblings);
        highest(best.into_iter(), |at| self.fit(candidates[at]))
    }
}

fn highest<S: Ord>(
    positions: impl Iterator<Item = usize>,
    score: impl Fn(usize) -> S,
) -> Vec<usize> {
    let scored: Vec<_> = positions.map(|at| (at, score(at))).collect();
    let top = scored.iter().map(|(_, score)| score).max();
    let best = scored.iter().filter(|(_, score)| Some(score) == top);
    best.map(|(at, _)| *at).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_create_is_for_the_type_that_it_fits_though_the_plan_hid_one_of_its_values() {
        let candidate = |kind: &str, words: &[&str], is_incomplete| Candidate {
            place: Arc::new(Place::new(kind, kind, None)),
            cloud: None,
            stems: stems(kind),
            words: words.iter().map(ToString::to_string).collect(),
            planned: Arc::default(),
            own_names: Words::new(),
            is_incomplete,
        };
        let network = candidate("acme_networks", &["prod", "account-1"], false);
        let storage = candidate("acme_storage_configurations", &["prod"], true);
        let clues = Clues {
            words: network.words.clone(),
            subject: "acme.createstorageconfiguration".to_owned(),
            creates: true,
        };
        assert_eq!(clues.best(&[&network, &storage]), [1]);
    }
}
