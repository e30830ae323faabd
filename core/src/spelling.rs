//! What somebody who has typed an unknown name may have meant.

/// More names than these are not listed.
const MOST_LISTED: usize = 30;

const MOST_SUGGESTED: usize = 4;

/// From this likeness on, a name is taken for a misspelling of another.
const MISSPELT: f64 = 0.8;

pub fn advice(name: &str, known: &[&str]) -> String {
    let mut nearest = known.to_vec();
    nearest.sort_by(|a, b| likeness(name, b).total_cmp(&likeness(name, a)));
    let Some(best) = nearest.first() else { return "there are none".to_owned() };

    let abbreviated: Vec<_> = known.iter().copied().filter(|other| abbreviates(name, other)).collect();
    if !abbreviated.is_empty() && last_part(best) != last_part(name) {
        format!("did you mean {}?", either(&abbreviated))
    } else if likeness(name, best) > MISSPELT {
        format!("did you mean `{best}`?")
    } else if known.len() <= MOST_LISTED {
        format!("expected one of: {}", known.join(", "))
    } else {
        format!("the nearest are {}", either(&nearest))
    }
}

fn likeness(name: &str, other: &str) -> f64 {
    let has_same_end = last_part(name) == last_part(other);
    strsim::jaro_winkler(name, other) + f64::from(has_same_end)
}

/// As `lr` and `rate` do `train.muon_learning_rate`. A name with a section must be that section's.
fn abbreviates(name: &str, other: &str) -> bool {
    let short = last_part(name);
    let words: Vec<_> = last_part(other).split('_').collect();
    let initials: String = words.iter().filter_map(|word| word.chars().next()).collect();
    let is_initials = short.len() > 1 && initials.ends_with(short);
    let section = &name[..name.len() - short.len()];
    other.starts_with(section) && (is_initials || words.contains(&short))
}

/// A key without its section.
fn last_part(name: &str) -> &str {
    name.rsplit('.').next().unwrap_or(name)
}

fn either(names: &[&str]) -> String {
    names.iter().take(MOST_SUGGESTED).map(|name| format!("`{name}`")).collect::<Vec<_>>().join(" or ")
}
