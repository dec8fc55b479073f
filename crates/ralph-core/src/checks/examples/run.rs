//! Running examples. Blocks run side by side in one folder, and the results count only if none of them wrote there.

use crate::code::start;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use console::strip_ansi_codes;
use ralph_sandbox::{Ending, Outcome};

use crate::checks::checker::KEPT_OUTPUT_BYTES;
use crate::checks::sandbox::executor::Executor;
use crate::checks::sandbox::scratch::empty_folder;
use crate::checks::sandbox::services::Services;
use crate::checks::sandbox::site::{Place, without_hint};
use crate::checks::{Checker, Ran};
use crate::code::output;
use crate::code::secrets::Secrets;
use crate::event::millis;
use crate::text::clip;
use crate::work::Check;
use crate::workspace::Snapshot;
use crate::{Example, ExampleBlock, Result};

const SESSION_RUNNER: &str = include_str!("session.py");
const SESSION_PASSED: &str = "the session ran to its end";
const MOST_LANES: usize = 8;

/// What an example gave, unmasked, and its milliseconds.
type Timed = (Outcome, u64);

/// How many examples pass, of how many.
pub(crate) struct Count {
    pub passed: usize,
    pub total: usize,
}

impl Count {
    /// With no examples, all of them pass.
    pub(crate) fn share(&self) -> f64 {
        if self.total == 0 {
            return 1.0;
        }
        self.passed as f64 / self.total as f64
    }
}

impl Checker {
    /// Runs examples that the model must not learn of. Nothing of them is logged.
    pub(crate) fn count_in_secret(
        &mut self,
        tree: &Snapshot,
        blocks: &[ExampleBlock],
    ) -> Result<Count> {
        let mut results = Vec::new();
        for block in blocks {
            results.extend(self.block(tree, block, true)?);
        }
        Ok(Count {
            passed: results.iter().filter(|ran| ran.passed).count(),
            total: results.len(),
        })
    }

    /// Runs a block's examples in turn. With `is_secret`, nothing of them is logged.
    pub(crate) fn block(
        &mut self,
        tree: &Snapshot,
        block: &ExampleBlock,
        is_secret: bool,
    ) -> Result<Vec<Rc<Ran>>> {
        if let Some(known) = self.remembered.get(&(tree.id(), block.transcript())) {
            return Ok(known.clone());
        }
        self.enter_built(tree)?;
        let usual = self.executor.site.settings.example_time;
        let time = self.mutant_time.map_or(usual, |limit| limit.min(usual));
        let start = self.start_command(tree);
        let services = self.executor.services()?.clone();
        let results = run_block(
            block,
            start.as_deref(),
            &services,
            time,
            &mut |script, time| self.executor.run_unmasked(script, time),
        )?;
        if is_secret {
            self.executor.enter(tree)?;
        }
        Ok(self.remember_block(tree, block, results, (!is_secret).then_some(1)))
    }

    fn start_command(&self, tree: &Snapshot) -> Option<String> {
        self.executor
            .site
            .settings
            .start
            .clone()
            .or_else(|| start::command(tree))
    }

    /// `lanes` is how many shared the time that is logged, if anything is.
    fn remember_block(
        &mut self,
        tree: &Snapshot,
        block: &ExampleBlock,
        outcomes: Vec<Timed>,
        lanes: Option<u32>,
    ) -> Vec<Rc<Ran>> {
        let judged = |(example, (outcome, millis))| Ran {
            millis,
            ..judge_example(example, outcome, self.secrets())
        };
        let results = Vec::from_iter(block.examples.iter().zip(outcomes).map(judged));
        for ((example, ran), lanes) in block
            .examples
            .iter()
            .zip(&results)
            .zip(lanes.into_iter().cycle())
        {
            self.log(
                &example.name(),
                ran,
                Duration::from_millis(ran.millis) / lanes,
            );
        }
        let results: Vec<Rc<Ran>> = results.into_iter().map(Rc::new).collect();
        self.remembered
            .insert((tree.id(), block.transcript()), results.clone());
        results
    }

    /// Runs the examples among `checks` at once where that is safe, so that `run` finds their results remembered.
    pub(crate) fn run_ahead(&mut self, tree: &Snapshot, checks: &[Check]) -> Result<()> {
        let blocks = checks.iter().filter_map(|check| match check {
            Check::Example(block, _) => Some((block.transcript(), &**block)),
            _ => None,
        });
        let is_due = |text: &String| {
            !self.writers.contains(text)
                && !self.remembered.contains_key(&(tree.id(), text.clone()))
        };
        let due: BTreeMap<String, &ExampleBlock> =
            blocks.filter(|(text, _)| is_due(text)).collect();
        let blocks: Vec<&ExampleBlock> = due.into_values().collect();
        let lanes = std::thread::available_parallelism()
            .map_or(1, usize::from)
            .min(MOST_LANES)
            .min(blocks.len());
        // Jobs that share a network would fight over its ports, and build tools over their locks.
        if lanes < 2 || self.executor.site.sandbox.shares_ports() || self.has_build(tree) {
            return Ok(());
        }
        if self.run_together(tree, &blocks, lanes)? {
            for block in blocks {
                if self.run_together(tree, &[block], 1)? {
                    self.writers.insert(block.transcript());
                }
            }
        }
        Ok(())
    }

    /// True if anything was written in the project.
    fn run_together(
        &mut self,
        tree: &Snapshot,
        blocks: &[&ExampleBlock],
        lanes: usize,
    ) -> Result<bool> {
        self.enter_built(tree)?;
        let start = self.start_command(tree);
        let start = start.as_deref();
        let services = &self.executor.services()?.clone();
        let Executor {
            site,
            scratch,
            confinement,
            withheld,
            folder,
            ..
        } = &mut self.executor;
        let backend = site.sandbox.backend;
        let time = site.settings.example_time;
        let stop = &site.stop;
        let jobs = &site.jobs;
        let confinement = &*confinement;
        let withheld = &*withheld;
        let folder = &**folder;
        let waiting = Mutex::new(blocks.iter().enumerate());
        let lane = &|number: usize| -> Result<Vec<(usize, Vec<Timed>)>> {
            let temporary = jobs.join(&format!("tmp-{number}"));
            let next = || waiting.lock().ok()?.next();
            let run = |(position, block): (usize, &&ExampleBlock)| {
                empty_folder(&temporary)?;
                let place = Place {
                    backend,
                    stop,
                    confinement: &confinement.with_temporary(&temporary),
                    folder,
                };
                Ok((
                    position,
                    run_block(block, start, services, time, &mut |script, time| {
                        place.check(script, time, withheld)
                    })?,
                ))
            };
            std::iter::from_fn(next).map(run).collect()
        };
        let (results, has_written) = scratch.observing(tree, || {
            std::thread::scope(|scope| {
                let threads: Vec<_> = (0..lanes)
                    .map(|number| scope.spawn(move || lane(number)))
                    .collect();
                let ended = threads.into_iter().map(|thread| thread.join());
                ended
                    .map(|ended| ended.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
                    .collect::<Result<Vec<_>>>()
            })
        });
        let results: BTreeMap<usize, Vec<Timed>> = results?.into_iter().flatten().collect();
        for (position, results) in results.into_iter().filter(|_| lanes == 1 || !has_written) {
            self.remember_block(tree, blocks[position], results, u32::try_from(lanes).ok());
        }
        Ok(has_written)
    }
}

/// `start` starts the project's service, for a block that calls one and starts none.
fn run_block(
    block: &ExampleBlock,
    start: Option<&str>,
    services: &Services,
    mut time: Duration,
    job: &mut dyn FnMut(&str, Duration) -> Result<Outcome>,
) -> Result<Vec<Timed>> {
    let run = &mut |script: &str, time| services.around(script, time, job);
    if block.examples.len() > 1 && block.examples.iter().any(starts_a_service) {
        return run_as_one_job(block, None, time, run);
    }
    if start.is_some()
        && block
            .examples
            .iter()
            .any(|example| port_of(example).is_some())
    {
        return run_as_one_job(block, start, time, run);
    }
    if block.examples.len() > 1 && !services.are_none() {
        return run_as_one_job(block, None, time, run);
    }
    let one = |example: &Example| {
        let began = Instant::now();
        let outcome = run(&script_of(example), time)?;
        // An endless loop is not waited for in full again and again.
        if outcome.ending == Ending::TooSlow {
            time = time.min(Duration::from_secs(2));
        }
        Ok((outcome, millis(began.elapsed())))
    };
    block.examples.iter().map(one).collect()
}

fn script_of(example: &Example) -> String {
    if example.is_session {
        shell_words::join(["python3", "-c", SESSION_RUNNER, &example.command])
    } else {
        example.command.clone()
    }
}

fn starts_a_service(example: &Example) -> bool {
    !example.is_session
        && example
            .command
            .split_whitespace()
            .any(|word| word.ends_with('&') && !word.ends_with("&&"))
}

fn port_of(example: &Example) -> Option<u16> {
    if example.is_session || starts_a_service(example) {
        None
    } else {
        start::port_in(&example.command)
    }
}

/// A process ends with its job, so the commands that follow a service share one with it.
fn run_as_one_job(
    block: &ExampleBlock,
    start: Option<&str>,
    time: Duration,
    run: &mut dyn FnMut(&str, Duration) -> Result<Outcome>,
) -> Result<Vec<Timed>> {
    const END: &str = "\n\u{1e}ended with ";
    let mut script = String::new();
    let mut has_waited = false;
    for (number, example) in block.examples.iter().enumerate() {
        let is_started = start.is_some() || block.examples[..number].iter().any(starts_a_service);
        if let Some(port) = port_of(example)
            && is_started
            && !has_waited
        {
            script += &await_service(start, port, time);
            has_waited = true;
        }
        let file = format!("\"$TMPDIR/output-{number}\"");
        let command = shell_words::quote(&script_of(example)).into_owned();
        script += &format!(
            "bash -c {command} >{file} 2>&1; status=$?; cat {file}; echo '{END}'$status\n"
        );
    }
    let began = Instant::now();
    let whole = run(&script, time * 2)?;
    let mut rest = whole.output.as_str();
    let mut results = Vec::new();
    for example in &block.examples {
        let (output, after) = rest.split_once(END).unwrap_or((rest, ""));
        let (status, after) = after.split_once('\n').unwrap_or_default();
        rest = after;
        let ending = status.parse().map_or(
            if whole.ending == Ending::Exited(0) {
                Ending::Exited(1)
            } else {
                whole.ending
            },
            Ending::Exited,
        );
        // What a service prints is not compared.
        let output = if example.command.trim_end().ends_with('&') {
            &example.expected
        } else {
            output
        };
        let output = output.to_owned();
        results.push((Outcome { ending, output }, 0));
    }
    results[0].1 = millis(began.elapsed());
    Ok(results)
}

/// A script that runs `start`, and waits a while for the port to open. What a service
/// that never listens has printed becomes the next example's output.
fn await_service(start: Option<&str>, port: u16, time: Duration) -> String {
    let launch = start.map(|start| {
        format!(
            "PORT={port} bash -c {} >\"$TMPDIR/service\" 2>&1 &\n",
            shell_words::quote(start)
        )
    });
    format!(
        "{}until (: </dev/tcp/localhost/{port}) 2>/dev/null; do\n\
         [ $SECONDS -lt {} ] || {{ cat \"$TMPDIR/service\" 2>/dev/null; break; }}; sleep 0.05\ndone\n",
        launch.unwrap_or_default(),
        if start.is_some() {
            time.as_secs() / 2
        } else {
            time.as_secs().min(3)
        }
    )
}

fn judge_example(example: &Example, outcome: Outcome, secrets: &Secrets) -> Ran {
    let ending = outcome.ending;
    let plain = strip_ansi_codes(&outcome.output);
    let output = clip(&secrets.masked(plain.trim_end()), KEPT_OUTPUT_BYTES);
    if example.is_session {
        let passed =
            ending == Ending::Exited(0) && outcome.output.trim_end().ends_with(SESSION_PASSED);
        return Ran {
            passed,
            failure: format!(
                "This Python session fails ({ending}):\n{}",
                output::brief(&output)
            ),
            output,
            ..Ran::default()
        };
    }
    let has_status = ending == Ending::Exited(example.exit);
    let actual = match () {
        () if output.is_empty() => "(nothing)".to_owned(),
        () if has_status => clip(&output, 1200),
        () => output::brief(&output),
    };
    let expected = if example.expected.is_empty() {
        "(nothing)"
    } else {
        &example.expected
    };
    let (wanted, got) = if has_status {
        Default::default()
    } else {
        (format!(" (exit {})", example.exit), format!(" ({ending})"))
    };
    // Else the two would look the same.
    let colours = if plain != outcome.output && example.accepts(without_hint(&plain)) {
        "\n(It printed this with colour codes, which the example does not have.)"
    } else {
        ""
    };
    let failure = format!(
        "$ {}\nExpected{wanted}:\n{}\nActual{got}:\n{actual}{colours}",
        example.command,
        clip(expected, 1200)
    );
    Ran {
        passed: has_status && example.accepts(without_hint(&outcome.output)),
        output,
        failure,
        ..Ran::default()
    }
}
