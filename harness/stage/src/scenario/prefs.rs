//! Unity's PlayerPrefs, as its Linux player stores them.

use std::collections::BTreeMap;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use schemars::JsonSchema;
use serde::Deserialize;

/// Keys and their values.
#[derive(Clone, Deserialize, JsonSchema)]
pub struct PlayerPrefs(BTreeMap<String, Preference>);

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "a whole number, a number with a point, or text")]
enum Preference {
    Int(i32),
    Float(f32),
    String(String),
}

impl PlayerPrefs {
    pub fn to_xml(&self) -> String {
        let entries = self.0.iter().map(|(key, value)| {
            let key = key.replace('&', "&amp;").replace('<', "&lt;").replace('"', "&quot;");
            let (kind, value) = match value {
                Preference::Int(number) => ("int", number.to_string()),
                Preference::Float(number) => ("float", number.to_string()),
                Preference::String(text) => ("string", BASE64_STANDARD.encode(text)),
            };
            format!("\t<pref name=\"{key}\" type=\"{kind}\">{value}</pref>\n")
        });
        let entries: String = entries.collect();
        format!("<unity_prefs version_major=\"1\" version_minor=\"1\">\n{entries}</unity_prefs>")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_file_is_as_the_2017_player_writes_it() {
        let prefs = "{ UnityGraphicsQuality: 0, unity.player_session_elapsed_time: '557' }";
        let written_by_unity = "<unity_prefs version_major=\"1\" version_minor=\"1\">\n\
            \t<pref name=\"UnityGraphicsQuality\" type=\"int\">0</pref>\n\
            \t<pref name=\"unity.player_session_elapsed_time\" type=\"string\">NTU3</pref>\n\
            </unity_prefs>";
        assert_eq!(serde_yaml::from_str::<PlayerPrefs>(prefs).unwrap().to_xml(), written_by_unity);
    }
}
