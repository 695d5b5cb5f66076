//! `--go-test`, of `squall explore` and `squall replay`.

use std::path::Path;

use squall::Error;

/// Writes the scenario in a folder as a Go test, and returns a line that says so. A scenario that no Go test can carry
/// out is still of use, so the line then gives the reason.
pub fn write(folder: &Path) -> squall::Result<String> {
    match squall::write_go_test(folder) {
        Ok(file) => Ok(format!("wrote the Go test {}", file.display())),
        Err(Error::Input(why)) => Ok(format!("{}: {why}", folder.display())),
        Err(error) => Err(error),
    }
}
