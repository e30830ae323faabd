//! `zerokiln train`, `worker` and `speed` for people.

use crate::commands::speed::Timing;
use crate::commands::train::Trained;
use crate::commands::wording::minutes_and_seconds;
use crate::commands::worker::Delivered;
use crate::training::Ending;

pub fn trained(Trained { progress, gain, ending, .. }: &Trained<'_>) -> String {
    let state = match ending {
        Ending::Interrupted => "Interrupted and saved",
        _ if progress.steps == 0 => "Ended without training",
        Ending::Finished => "Finished",
        Ending::AlreadyFinished => "Already finished",
    };
    let epochs =
        if progress.epochs > 0.0 { format!("{:.2} epochs of records, then ", progress.epochs) } else { String::new() };
    let gain = gain.as_ref().map(|gain| format!("\n{gain}")).unwrap_or_default();
    let time = minutes_and_seconds(progress.seconds);
    format!(
        "{state}: {epochs}{} games, {} positions and {} steps in {time}{gain}",
        progress.games, progress.positions, progress.steps
    )
}

pub fn delivered(Delivered { games, finished }: &Delivered) -> String {
    let state = if *finished { "The run has ended" } else { "Interrupted" };
    format!("{state}; this worker has delivered {games} games")
}

pub fn speed(Timing { speed, .. }: &Timing<'_>) -> String {
    let mut lines = vec![
        format!(
            "Inference {:9.0} positions a second, in batches of {} in {}",
            speed.inference_per_s, speed.batch_size, speed.precision
        ),
        format!("          {:9.0} one at a time, on one thread in f32", speed.single_per_s),
        format!(
            "Training  {:9.0} positions a second, in batches of {} in {}",
            speed.training_per_s, speed.training_batch_size, speed.training_precision
        ),
        format!(
            "Self-play {:9.0} simulations a second, {:.0}% of the time in the network",
            speed.simulations_per_s,
            100.0 * speed.network_share
        ),
    ];
    if let Some((per_batch, per_step)) = speed.launches_per_batch.zip(speed.launches_per_step) {
        lines.push(format!("Launches  {per_batch:9} for a batch of inference, and {per_step} for a training step"));
    }
    if let Some(replayed) = speed.replayed_per_step {
        lines.push(format!("          {replayed:9} of the step's are replayed from a recording"));
    }
    if let Some((share, joins)) = speed.serial_share.zip(speed.joins_per_step) {
        lines.push(format!(
            "Serial    {:8.1}% of a training step, which joins its threads {joins} times",
            100.0 * share
        ));
    }
    lines.push(format!(
        "Host      {:9.0} simulations a second on one thread, without the network",
        speed.host_simulations_per_s
    ));
    lines.push(format!("          {:9.0} training samples a second", speed.host_samples_per_s));
    lines.join("\n")
}
