//! Scores the demo's run from its trace: `cargo run --example score -- traces`.

use spansink::read::Query;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args_os().nth(1).unwrap_or("traces".into());

    let run = spansink::read(path)?;
    if let Some(problem) = run.problems.first() {
        return Err(format!("cannot score an incomplete run: {problem}").into());
    }
    for trace in &run.traces {
        for call in run.tool_calls(trace) {
            println!("{}: {}", call.name, call.error.as_deref().unwrap_or("ok"));
        }
        for index in run.find(Some(trace), &Query::named("chat demo-model")) {
            println!("the model took {} ns", run.spans[index].duration_nano());
        }
        println!("{} tokens", run.usage(trace).total_tokens);
    }
    Ok(())
}
