//! How well the name of a type fits the words of an error.

use std::collections::BTreeSet;

use crate::text::head;

/// The parts of a type's name that its errors may leave out.
const SILENT_PARTS: &str = "iam container is mws ec2 cloudwatch monitor mssql vpc";

/// Parts of types' names, and what errors have in their place.
const SPELT_OUT: [(&str, &str); 9] = [
    ("lb", "loadbalancer"),
    ("lb", "elbv2"),
    ("db", "rds"),
    ("db", "database"),
    ("sfn", "stepfunction"),
    ("event", "eventbridge"),
    ("acl", "accesscontrollist"),
    ("eip", "elasticip"),
    ("autoscaling", "asg"),
];

/// The words of a text, and each run of up to four of them as one word: a type has `apigatewayv2` for "API Gateway v2".
pub(super) struct Said(BTreeSet<String>);

/// How well a type's name fits some words.
#[derive(Clone, Copy)]
pub(super) struct Fit {
    /// The letters of the parts that were said, and the number of parts that were not.
    pub letters: usize,
    pub lacking: usize,
    pub has_last: bool,
    /// It was excused for a part that errors may leave out.
    pub is_excused: bool,
}

impl Said {
    pub fn new(text: &str) -> Self {
        let split = re!("([A-Z]+)([A-Z][a-z]{2})").replace_all(head(text, 2000), "$1 $2");
        let found = re!(r"[A-Z]+[a-z]*\d*|[a-z]+\d*|\d+").find_iter(&split);
        let words: Vec<_> = found.map(|it| it.as_str().to_lowercase()).collect();
        let runs = (1..=4).flat_map(|length| words.windows(length));
        Self(runs.map(|run| stem(&run.concat()).to_owned()).collect())
    }

    pub fn has(&self, part: &str) -> bool {
        let spelt = SPELT_OUT.iter().filter(|it| it.0 == part).map(|it| it.1);
        spelt.chain([part]).any(|it| self.0.contains(stem(it)))
    }

    pub fn fit(&self, kind: &str) -> Fit {
        let parts = kind.split('_').skip(1);
        let (said, unsaid): (Vec<_>, Vec<_>) = parts.clone().partition(|it| self.has(it));
        let is_missed = |part: &&&str| !SILENT_PARTS.split(' ').any(|it| it == **part);
        Fit {
            letters: said.iter().map(|it| it.len().max(4)).sum(),
            lacking: unsaid.iter().filter(is_missed).count(),
            is_excused: unsaid.iter().any(|it| !is_missed(&it)),
            has_last: parts.last().is_some_and(|it| said.contains(&it)),
        }
    }
}

/// `attaching` and `attachment` are one word, and so are `policy` and `policies`.
fn stem(word: &str) -> &str {
    let endings = [
        "ments", "ment", "ions", "ion", "ing", "ies", "es", "s", "e", "y",
    ];
    let mut stems = endings.iter().filter_map(|it| word.strip_suffix(it));
    stems.find(|it| it.len() > 2).unwrap_or(word)
}

impl Fit {
    pub fn is_whole(self) -> bool {
        self.has_last && self.lacking == 0
    }

    pub fn points(self) -> usize {
        match self.lacking {
            _ if self.is_whole() => 4 + self.letters,
            lacking => self
                .letters
                .saturating_sub(5 * lacking)
                .max(usize::from(self.has_last)),
        }
    }
}
