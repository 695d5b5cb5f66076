//! `cargo xtask azure-examples`: how many of the examples in the azurerm provider's documentation work.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

const APPLY_AND_DESTROY: &str =
    "[[step]]\nrun = \"apply\"\ncheck = [\"drift\"]\n\n[[step]]\nrun = \"destroy\"\n";
const VALIDATE: &str = "[[step]]\nrun = \"validate\"\n";
const PROVIDER_BLOCK: &str = "\nprovider \"azurerm\" {\n  features {}\n}\n";

#[derive(clap::Args)]
pub struct Args {
    /// The folder `website/docs/r` of the provider's repository, at the release's tag
    pages: PathBuf,
    /// The resource types to try [default: a draw]
    types: Vec<String>,
    /// The release of azurerm
    #[arg(long, default_value = "4.74.0")]
    release: String,
    /// How many examples to draw, beside those that `terraform validate` refuses
    #[arg(long, default_value_t = 200)]
    draw: usize,
    /// The seed of the draw
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Where each example gets a folder, with its scenario and its report
    #[arg(long, value_name = "DIR", default_value = "target/azure-examples")]
    out: PathBuf,
    /// Use this build of squall [default: a release build of the checkout]
    #[arg(long, value_name = "PATH")]
    squall: Option<PathBuf>,
}

/// What an example came to.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Grade {
    /// It applies and destroys, and its second plan is empty.
    Works,
    /// It applies and destroys, but its second plan is not empty.
    Drifts,
    /// A step fails, or makes a call that is not served.
    Fails,
    /// It fails for a reason of its own: in a data source for what it does not make, or before anything is written.
    Incomplete,
    /// `terraform validate` refuses it, so it is left out.
    Invalid,
}

impl Grade {
    fn name(self) -> &'static str {
        match self {
            Self::Works => "works",
            Self::Drifts => "drifts",
            Self::Fails => "fails",
            Self::Incomplete => "incomplete",
            Self::Invalid => "invalid",
        }
    }
}

/// The first block of HCL on each page, by the page's resource type.
fn examples(pages: &Path) -> Result<BTreeMap<String, String>> {
    let mut examples = BTreeMap::new();
    let files = fs::read_dir(pages).with_context(|| format!("cannot read {}", pages.display()))?;
    for file in files {
        let file = file?;
        let page = fs::read_to_string(file.path())?;
        let mut blocks = page.split("```").skip(1).step_by(2);
        let example = blocks.find_map(|block| {
            let (language, code) = block.split_once('\n')?;
            let is_hcl = ["hcl", "terraform"].contains(&language.trim().to_lowercase().as_str());
            is_hcl.then_some(code)
        });
        let file_name = file.file_name().to_string_lossy().into_owned();
        let stem = file_name.split('.').next().unwrap_or_default();
        examples.extend(example.map(|code| (format!("azurerm_{stem}"), code.to_owned())));
    }
    Ok(examples)
}

/// Runs these steps on the configuration in a folder, and returns the case of the report.
fn run_steps(squall: &Path, folder: &Path, release: &str, steps: &str) -> Result<Value> {
    let tools = format!("[tools]\nproviders.\"hashicorp/azurerm\" = \"{release}\"\n\n");
    fs::write(folder.join("scenario.toml"), tools + steps)?;
    let mut command = Command::new(squall);
    command.args(["run", "--json", "--calls"]).arg(folder);
    let output = command.output()?;
    fs::write(folder.join("report.txt"), &output.stderr)?;
    // There is no report if `terraform init` refuses the files.
    let cases = crate::report::cases(&output.stdout, &output.stderr).unwrap_or_default();
    Ok(cases.into_iter().next().unwrap_or_default())
}

fn grade(squall: &Path, folder: &Path, release: &str, example: &str) -> Result<Grade> {
    fs::create_dir_all(folder)?;
    let has_provider = example.contains("provider \"azurerm\"");
    let provider = if has_provider { "" } else { PROVIDER_BLOCK };
    fs::write(folder.join("main.tf"), format!("{example}{provider}"))?;
    let case = run_steps(squall, folder, release, APPLY_AND_DESTROY)?;
    fs::write(folder.join("case.json"), case.to_string())?;

    let is_unserved = items(&case, "problems").any(|it| it["kind"] == "unserved");
    if is_unserved || case["verdict"] == "unavailable" {
        return Ok(Grade::Fails);
    }
    if succeeded(&case, "destroy") {
        let drifts = items(&case, "findings").any(|it| it["kind"] == "drift");
        return Ok(if drifts { Grade::Drifts } else { Grade::Works });
    }
    // An apply validates the configuration before it starts to call the cloud.
    let made_no_call = items(&case, "calls").next().is_none();
    if made_no_call && !succeeded(&run_steps(squall, folder, release, VALIDATE)?, "validate") {
        return Ok(Grade::Invalid);
    }
    let is_write = |call: &Value| call["op"].as_str().is_some_and(|op| op.ends_with(".Put"));
    let has_written = items(&case, "calls").any(|call| is_write(call) && call["code"].is_null());
    let mut places = items(&case, "steps").flat_map(|step| items(step, "error_places"));
    let is_data_source = |place: &Value| {
        let address = place["address"].as_str();
        address.is_some_and(|it| it.starts_with("data."))
    };
    Ok(if has_written && !places.any(is_data_source) {
        Grade::Fails
    } else {
        Grade::Incomplete
    })
}

fn items<'a>(table: &'a Value, list: &str) -> impl Iterator<Item = &'a Value> + use<'a> {
    table[list].as_array().into_iter().flatten()
}

fn succeeded(case: &Value, name: &str) -> bool {
    items(case, "steps").any(|step| step["name"] == name && step["exit"] == 0)
}

/// Prints a line for each example, as `tried.tsv` has them, and then the totals.
pub fn run(args: Args) -> Result<ExitCode> {
    let squall = crate::given_or_built(args.squall)?;
    let examples = examples(&args.pages)?;
    ensure!(
        !examples.is_empty(),
        "no page in {} has an example",
        args.pages.display()
    );
    let (types, wanted) = if args.types.is_empty() {
        let mut types = Vec::from_iter(examples.keys().cloned());
        types.sort_by_cached_key(|name| squall_sim::draw(args.seed, &[name.as_bytes()]));
        (types, args.draw)
    } else {
        (args.types, usize::MAX)
    };

    let mut grades = Vec::new();
    let count = |grades: &[Grade], worst: Grade| grades.iter().filter(|it| **it <= worst).count();
    for name in types {
        if count(&grades, Grade::Incomplete) == wanted {
            break;
        }
        let example = examples.get(&name);
        let example = example.with_context(|| format!("no page has an example of {name}"))?;
        let grade = grade(&squall, &args.out.join(&name), &args.release, example)?;
        println!("{name}\t{}", grade.name());
        grades.push(grade);
    }
    let valid = count(&grades, Grade::Incomplete);
    eprintln!(
        "Of {valid} examples, {} apply and destroy, and {} also have an empty second plan. terraform refused {} more.",
        count(&grades, Grade::Drifts),
        count(&grades, Grade::Works),
        grades.len() - valid
    );
    Ok(ExitCode::SUCCESS)
}
