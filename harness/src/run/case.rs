//! One way to play a scenario: a seed and some runtime options.

use std::sync::Arc;

use crate::Scenario;

#[derive(Clone)]
pub struct Case {
    pub scenario: Arc<Scenario>,
    pub seed: u64,
    /// Flags of `gex run`, as words.
    pub options: Vec<String>,
    /// Only one case of a scenario proposes snapshots.
    pub proposes: bool,
}

impl Case {
    /// The cases of a scenario's matrix. Seeds or options that are given replace its own, and such
    /// cases propose nothing.
    pub fn all(scenario: Scenario, seeds: Option<Vec<u64>>, options: Option<&str>) -> Vec<Self> {
        fn or_only<T: Clone>(listed: &[T], only: T) -> Vec<T> {
            if listed.is_empty() { vec![only] } else { listed.to_vec() }
        }

        let mut proposes = seeds.is_none() && options.is_none() && scenario.known_failure.is_none();
        let seeds = seeds.unwrap_or_else(|| or_only(&scenario.matrix.seeds, scenario.seed));
        let options = options
            .map_or_else(|| or_only(&scenario.matrix.options, String::new()), |it| vec![it.into()]);
        let scenario = Arc::new(scenario);
        let mut cases: Vec<Self> = Vec::new();
        for (seed, options) in
            seeds.iter().flat_map(|seed| options.iter().map(move |it| (*seed, it)))
        {
            let case = Self { scenario: scenario.clone(), seed, options: words(options), proposes };
            if !cases.iter().any(|other| (other.seed, &other.options) == (seed, &case.options)) {
                cases.push(case);
            }
            proposes = false;
        }
        cases
    }

    /// The same case with more options.
    pub fn with_options(&self, options: &str) -> Self {
        Self {
            options: [self.options.clone(), words(options)].concat(),
            proposes: false,
            ..self.clone()
        }
    }

    /// Why it is skipped, if it is in the page and its scenario cannot be.
    pub fn exclusion(&self) -> Option<String> {
        let is_in_page = self.options.join("=").contains("--host=browser");
        self.scenario.native_only.clone().filter(|_| is_in_page)
    }

    /// The soname and the module of each `--provider` among the options.
    pub(crate) fn providers(&self) -> impl Iterator<Item = (&str, &str)> {
        let pairs = self.options.windows(2).filter(|pair| pair[0] == "--provider");
        let joined = self.options.iter().filter_map(|word| word.strip_prefix("--provider="));
        pairs.map(|pair| &*pair[1]).chain(joined).filter_map(|value| value.split_once('='))
    }

    /// The scenario's name, and what sets this case apart. It names the run's folder.
    pub fn name(&self) -> String {
        let seed = (self.seed != self.scenario.seed).then(|| format!("seed-{}", self.seed));
        let words =
            self.options.iter().flat_map(|word| word.split(|it: char| !it.is_alphanumeric()));
        let options = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
        let parts = [self.scenario.name.clone(), seed.unwrap_or_default(), options];
        parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(".")
    }

    /// The command that plays this case alone.
    pub fn command(&self) -> String {
        let options = if self.options.is_empty() {
            String::new()
        } else {
            format!(" --options='{}'", self.options.join(" "))
        };
        format!("gex test {} --seeds {}{options}", self.scenario.folder().display(), self.seed)
    }
}

fn words(options: &str) -> Vec<String> {
    options.split_whitespace().map(String::from).collect()
}
