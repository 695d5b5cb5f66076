//! Turns a pasted bug report into a squall scenario.
