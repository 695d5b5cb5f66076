//! Reads what the reporter says of when the failure comes: now and then, or every time.

/// A sentence longer than this is a log, and says nothing.
const LONGEST_SENTENCE: usize = 1000;

/// The first line of each kind of evidence.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Timing {
    /// It says that the failure comes and goes, or that waiting or running again cures it.
    passing: Option<usize>,
    /// It only puts the failure down to timing.
    suspected: Option<usize>,
    /// It says that neither waiting nor running again helps.
    incurable: Option<usize>,
    /// It says that the failure comes every time.
    lasting: Option<usize>,
    /// It says that an object was deleted behind terraform's back.
    deleted: Option<usize>,
    /// It says that a release brought the failure.
    pub regression: Option<usize>,
}

impl Timing {
    /// What the reporter has seen outweighs what they suspect.
    pub fn comes_and_goes(self) -> bool {
        self.passing.is_some() || self.suspected.is_some() && self.incurable.is_none()
    }

    /// The line which says that waiting does not help, unless another says that the failure passes.
    pub fn incurable(self) -> Option<usize> {
        self.incurable.filter(|_| !self.comes_and_goes())
    }

    /// The line which says that an object was deleted from outside, unless another says that a second run helps.
    pub fn deleted_outside(self) -> Option<usize> {
        self.deleted.filter(|_| self.passing.is_none())
    }

    /// The same as `incurable`, or else the line which says that it fails every time.
    pub fn permanent(self) -> Option<usize> {
        self.lasting
            .or(self.incurable)
            .filter(|_| !self.comes_and_goes())
    }
}

/// Joins wrapped lines of prose into sentences.
#[derive(Default)]
pub(super) struct Sentences {
    timing: Timing,
    open: String,
    line: usize,
}

impl Sentences {
    /// Takes a line of prose. An empty one ends the sentence.
    pub fn read(&mut self, line: usize, text: &str) {
        let is_heading = text.starts_with('#');
        if text.trim().is_empty() || is_heading || re!(r"^\s*(?:[*-]|\d+\.) ").is_match(text) {
            self.end();
        }
        for part in text.split_inclusive(['.', '!', '?']) {
            if self.open.is_empty() {
                self.line = line;
            }
            self.open += crate::text::head(part, LONGEST_SENTENCE);
            if part.ends_with(['.', '!', '?']) || self.open.len() > LONGEST_SENTENCE {
                self.end();
            }
        }
        if is_heading {
            self.end();
        } else if !self.open.is_empty() {
            self.open.push(' ');
        }
    }

    pub fn finish(mut self) -> Timing {
        self.end();
        self.timing
    }

    fn end(&mut self) {
        let sentence = std::mem::take(&mut self.open)
            .to_lowercase()
            .replace('`', "");
        if sentence.is_empty() {
            return;
        }
        let timing = &mut self.timing;
        let kind = if is_in_vain(&sentence) {
            &mut timing.incurable
        } else if is_occasional(&sentence) || is_cured(&sentence) {
            &mut timing.passing
        } else if tells_of_deletion(&sentence) {
            &mut timing.deleted
        } else if is_suspicion(&sentence) {
            &mut timing.suspected
        } else if is_lasting(&sentence) {
            &mut timing.lasting
        } else if blames_release(&sentence) {
            &mut timing.regression
        } else {
            return;
        };
        kind.get_or_insert(self.line);
    }
}

/// Running again, or waiting first.
const ANOTHER_TRY: &str = concat!(
    r"\b(?:again|re-?(?:run|ran|appl|tr[yi]|execut|deploy|trigger)\w*|twice|two times|wait(?:ing|ed|s)?|(?:time_)?sleep\w*|delay|pause",
    r"|(?:second|minute|hour|day|while|moment|bit|run|apply|try)s? later|after (?:a (?:while|few|couple|minute)|some time)",
    r"|(?:second|2nd|next|subsequent|another|additional|future|later|following) (?:terraform )?(?:appl|run|time|try|attempt|plan|deploy|execution|destroy)\w*)\b",
);

/// It names a cure for timing, and says that it does not work.
fn is_in_vain(sentence: &str) -> bool {
    let in_vain = re!(
        r"(?:not|n't|never|cannot) (?:\w+ )?(?:help|fix|solve|resolve|change|cure|go away|work\b|matter)|changes? nothing",
        r"|no (?:difference|effect|luck|avail|matter)|(?:still|also) (?:fail|get|error|happen|occur)|persists",
        r"|fails? (?:too|as well|the same)|same (?:error|result|failure|thing)",
    );
    let denied = re!(
        r"(?:not|n't|no|never|nothing) (?:an? |to do with )?(?:timing|intermittent|transient|flaky|race|random|eventual|propagation)"
    );
    // "It does not work until I run it again" names a cure.
    let is_cure = re!(r"\b(?:until|unless|without|first)\b").is_match(sentence)
        || has_later_success(sentence);
    let is_tried = re!(ANOTHER_TRY).is_match(sentence) && !is_cure && !is_occasional(sentence);
    denied.is_match(sentence) || is_tried && in_vain.is_match(sentence)
}

fn is_occasional(sentence: &str) -> bool {
    re!(
        r"intermitt|sporadic|sometimes|occasional|randomly|at random|random (?:\w+ )?(?:err|fail)|is random|flak(?:y|e|i)|periodically",
        r"|now and (?:then|again)|once ?in a ?while|unstable|unreliabl|times? (?:a|per) (?:day|week)|^\W*random\W*$|time to time|once or twice|at times|not always|most of the time|non-?determin|rarely",
        r"|\b(?:one|once|\d+) (?:\w+ )?(?:in|out of) (?:every )?(?:\d+ |\d+$|a |two|three|four|five|six|ten|twenty|thirty|fifty)",
        r"|\b\d\d? ?% of|half (?:of )?the time|(?:it's|is) inconsistent|\busually (?:work|succe|pass)|every (?:few|other|so often)",
        r"|(?:fairly|pretty|quite|almost|nearly) (?:consistently|always|every)",
        r"|(?:some|most) (?:of (?:the|our) )?(?:runs|applies|builds|deployments)|(?:not|n't) (?:\w+ )?(?:every time|all the time|consistently|reliably)|not a consistent",
        r"|(?:resolved|worked|succeeded) once|eventually (?:\w+ ){0,3}(?:succe|work|pass|goes)",
    )
    .is_match(sentence)
}

const SUCCESS: &str = concat!(
    r"\b(?:work(?:s|ed|around)|will work|suc+es\w+|succe\w+|green|pass(?:es|ed)|(?:goes|went) (?:through|away)|fine|ok|okay|fixe[sd]",
    r"|(?:re)?solve[sd]|finds|helps|completes|(?:is|are|gets?|getting) created|disappears|clears)\b",
);

/// Another try, and after it in the sentence a success.
fn has_later_success(sentence: &str) -> bool {
    let rest = re!(ANOTHER_TRY)
        .find(sentence)
        .map_or("", |it| &sentence[it.end()..]);
    let success = re!(SUCCESS).find(rest);
    success.is_some_and(|it| {
        !re!(r"(?:never|not|n't|no|nothing)\b|\bfails\b|same error").is_match(&rest[..it.start()])
    })
}

fn is_cured(sentence: &str) -> bool {
    let Some(tried) = re!(ANOTHER_TRY).find(sentence) else {
        return false;
    };
    let (before, after) = (&sentence[..tried.start()], &sentence[tried.end()..]);
    // In "it works once, and a second apply fails", the second run is no cure.
    let is_helped = re!(
        SUCCESS,
        r"|\b(?:requires|needs?|have to|has to|had to|forced to|until|unless)\b"
    )
    .is_match(before);
    has_later_success(sentence)
        || is_helped && !re!(r"^[^,;]{0,40}\b(?:fails?|errors?|gives|throws)\b").is_match(after)
        || is_helped && after.contains("first fail")
}

fn is_suspicion(sentence: &str) -> bool {
    re!(
        r"\bfrequently|\boften\b|\brac(?:e|es|ing|y)\b|eventual(?:ly)?[ -]consisten|propagation|(?:not|n't|to) (?:\w+ ){0,2}propagate|\btiming\b|transient",
        r"|replicat\w+ (?:lag|delay)|too (?:fast|soon|quick|early)|not immediately|(?:some time|a while|longer|longer time) to |lack of consistency|(?:exist|available|ready|visible|there) yet\b|not yet\b|prematurely",
        r"|read.after.(?:write|create)|(?:right|immediately|directly|just|shortly) after (?:\w+ ){0,4}creat",
        r"|(?:fail|error|not work|n't work|not getting)\w* (?:\w+ ){0,3}(?:first|1st|initial) (?:terraform )?(?:apply|run|try|attempt|time)",
        r"|(?:first|1st|initial) (?:terraform )?(?:apply|run|try|attempt|time),? (?:\w+ ){0,12}(?:fail|error)",
    )
    .is_match(sentence)
}

fn tells_of_deletion(sentence: &str) -> bool {
    let by_hand = re!(
        r"\b(?:is|was|were|are|been|gets?|got) (?:\w+ )?(?:deleted|removed)\b.{0,40}\b(?:manually|by hand|outside|out.of.band|(?:from|via|in) the (?:\w+ )?(?:console|portal|ui))\b",
        r"|\b(?:is|was|were|are|been) manually (?:deleted|removed)",
    );
    by_hand.is_match(sentence)
}

fn blames_release(sentence: &str) -> bool {
    re!(
        r"\b(?:provider|version|release|upgrade|upgrading)\b[^,;]{0,30}\b(?:breaks|broke)\b|\bis a regression\b",
        r"|\b(?:downgrad|roll(?:ing|ed) back|reverting|pinning)\w*.*\b(?:fixe[sd]|works|worked|solve[sd]|helps)\b",
        r"|(?:not|n't) (?:occur|happen) (?:after|when) (?:downgrad|rolling back)",
    )
    .is_match(sentence)
}

fn is_lasting(sentence: &str) -> bool {
    re!(
        r"(?:every|each) ?(?:single )?(?:time|apply|run|attempt)|always (?:fail|get|error|happen|result|return|throw|end|give)",
        r"|\bconsistently\b|100 ?%|\bdeterministic|permanent(?:ly)? (?:fail|error)|(?:is|fails) permanent|never (?:work|succe)",
        r"|all (?:subsequent|later|following) (?:appl|run|attempt)|(?:is|was) (?:a typo|misspel)|never (?:existed|created)",
    )
    .is_match(sentence)
}
