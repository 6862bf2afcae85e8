//! The settings page and the binary agree.

#[test]
fn every_setting_is_documented() {
    let help = std::process::Command::new(env!("CARGO_BIN_EXE_diptych"))
        .args(["serve", "--help"])
        .output()
        .unwrap()
        .stdout;
    let help = String::from_utf8(help).unwrap();
    let page = include_str!("../../docs/settings.md");
    let settings: Vec<_> = help
        .split("env: DIPTYCH_")
        .skip(1)
        .filter_map(|rest| rest.split(']').next())
        .collect();
    assert!(settings.len() > 15, "{help}");
    for flag in settings
        .iter()
        .map(|name| format!("`--{}`", name.to_lowercase().replace('_', "-")))
    {
        assert!(page.contains(&flag), "docs/settings.md lacks {flag}");
    }
}
