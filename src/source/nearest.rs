//! Suggestions for a misspelt name.

const MAX_NAMES_LISTED: usize = 30;
const MAX_NAME_BYTES: usize = 255;

/// The valid name that `written` is most likely a slip for, if any is close.
pub fn nearest<'a>(written: &str, valid: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    if written.len() > MAX_NAME_BYTES {
        return None;
    }
    let written = written.to_lowercase();
    let allowed = (written.chars().count() / 3).max(1);
    valid
        .into_iter()
        .filter(|name| name.len() <= MAX_NAME_BYTES)
        .map(|name| (strsim::osa_distance(&written, &name.to_lowercase()), name))
        .filter(|(distance, _)| *distance <= allowed)
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, name)| name)
}

/// Help for an unknown name: the nearest valid one, or else what there is to choose from.
pub fn did_you_mean<'a>(written: &str, valid: impl IntoIterator<Item = &'a str>) -> String {
    let valid: Vec<_> = valid.into_iter().collect();
    if let Some(name) = nearest(written, valid.iter().copied()) {
        return format!("did you mean `{name}`?");
    }
    let listed: Vec<_> = valid.iter().take(MAX_NAMES_LISTED).map(|it| format!("`{it}`")).collect();
    match valid.len().saturating_sub(MAX_NAMES_LISTED) {
        _ if valid.is_empty() => "there are none to choose from".to_owned(),
        0 => format!("choose from {}", listed.join(", ")),
        rest => format!("choose from {} and {rest} more", listed.join(", ")),
    }
}
