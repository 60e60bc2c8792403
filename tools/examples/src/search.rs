//! Finds an example by climbing: change one choice, and keep the change unless the rule now gives up sooner.

use combine_dsl::program::{Expr, Operator, Step, Variant};
use fastrand::Rng;
use rustc_hash::FxHashMap;

use crate::bench::{Bench, Machine, passes_with};
use crate::coverage::{Route, Want};
use crate::format::Example;
use crate::random::{Catalog, Genes, Mould, Shape, Sketch, setting};
use crate::trial::Trial;

/// How many changes a climb tries without getting further.
const PATIENCE: usize = 120;
/// Above the progress of any walk.
const SUCCESS: usize = usize::MAX;

pub struct Search<'b> {
    bench: &'b Bench,
    catalog: Catalog,
    /// Subtargets besides the known ones.
    machines: Vec<Machine>,
    /// For each target and rule, the choices of the last example, which are a good start for the next.
    starts: FxHashMap<(&'static str, &'b str), (usize, Genes)>,
}

impl<'b> Search<'b> {
    pub fn new(bench: &'b Bench, machines: Vec<Machine>) -> Self {
        Self { bench, catalog: Catalog::default(), machines, starts: FxHashMap::default() }
    }

    /// An example that shows what is wanted, if one of `climbs` climbs finds it.
    pub fn find(&mut self, want: &Want<'b>, climbs: usize) -> Option<(Route<'b>, Example)> {
        let mut rng = Rng::with_seed(climbs as u64);
        let key = |route: &Route<'b>| (route.target.name, route.rule.name.as_str());
        let is_started =
            |route: &&Route<'b>| self.starts.get(&key(route)).is_some_and(|(variant, _)| *variant == route.variant);
        let first = *want.routes.iter().find(is_started).or(want.routes.first())?;
        for climb in 0..climbs {
            let route = if climb == 0 { first } else { *rng.choice(&want.routes)? };
            let start = match self.starts.get(&key(&route)) {
                Some((_, genes)) if climb == 0 || rng.bool() => genes.clone(),
                _ if climb == 0 => Genes::default(),
                _ => Genes::wild(rng.u64(..)),
            };
            // The best example is stopped by this guard alone, but later ones may depend on it.
            let shape = Shape::new(route.program, goal(&route, climb % 2 == 0), &route.rule.variants[route.variant]);
            let climber = Climber { search: self, route, mould: Mould::new(&shape), machines: self.machines(&route) };
            if let Some((genes, example)) = climber.climb(start, &mut rng) {
                if route.step.is_none() || !self.starts.contains_key(&key(&route)) {
                    self.starts.insert(key(&route), (route.variant, genes));
                }
                return Some((route, example));
            }
        }
        None
    }

    fn machines(&self, route: &Route<'_>) -> Vec<Machine> {
        let mut machines = Machine::known(route.target);
        for machine in self.machines.iter().filter(|machine| route.target.accepts(&machine.triple)) {
            machines.extend((!machines.contains(machine)).then(|| machine.clone()));
        }
        machines
    }
}

/// The variant that applies exactly where the route's example should: for a guard, the one with that guard negated.
fn goal(route: &Route<'_>, keeps_later_guards: bool) -> Variant {
    let mut variant = route.rule.variants[route.variant].clone();
    if let Some(step) = route.step {
        if let Step::Require(condition, _) = &mut variant.steps[step] {
            *condition = Expr::Op(Operator::Not, vec![condition.clone()]);
        }
        variant.steps.truncate(if keeps_later_guards { usize::MAX } else { step + 1 });
        variant.action = combine_dsl::program::Action::Native;
    }
    variant
}

struct Climber<'c, 'b> {
    search: &'c Search<'b>,
    route: Route<'b>,
    mould: Mould<'c>,
    machines: Vec<Machine>,
}

impl Climber<'_, '_> {
    fn climb(&self, mut genes: Genes, rng: &mut Rng) -> Option<(Genes, Example)> {
        let (mut best, mut stalled) = (self.score(&mut genes), 0);
        while best.as_ref().is_none_or(|(score, _)| *score < SUCCESS) {
            let mut changed = genes.changed(rng);
            let (tried, height) =
                (self.score(&mut changed), |tried: &Option<(usize, _)>| tried.as_ref().map(|it| it.0));
            stalled = if height(&tried) > height(&best) { 0 } else { stalled + 1 };
            if stalled > PATIENCE {
                return None;
            }
            if height(&tried) >= height(&best) {
                (genes, best) = (changed, tried);
            }
        }
        for key in genes.unusual() {
            let mut plainer = genes.with_plain(key);
            if let Some(still @ (SUCCESS, _)) = self.score(&mut plainer) {
                (genes, best) = (plainer, Some(still));
            }
        }
        Some((genes, best?.1))
    }

    /// The example that these choices give, and how near it is to showing what is wanted.
    fn score(&self, genes: &mut Genes) -> Option<(usize, Example)> {
        let Route { target, rule, variant, step, .. } = self.route;
        genes.start();
        let passes = passes_with(target, &rule.name);
        let pass = genes.pick("pass", 30, &passes)?;
        let (setting, bank) = setting(genes, target, pass, &self.machines)?;
        let mut sketch = Sketch::new(&self.search.catalog, genes);
        sketch.add(&self.mould, "")?;
        let (before, variants) = (sketch.finish(bank), [self.mould.variant(), &rule.variants[variant]]);
        let guard = step.map(|step| &variants[1].steps[step]);
        let score = self.search.bench.load(&setting, &before, |loaded| {
            let trial = Trial::run(&loaded, pass, &rule.name, &variants[..1 + usize::from(step.is_some())]);
            let walks = || trial.walks.iter().filter(|(variant, _)| *variant == 0).map(|(_, walk)| walk);
            let is_shown = match guard {
                Some(Step::Require(_, guard)) => {
                    let is_stopped = |(variant, walk): &(usize, gicombine_interpreter::walk::Walk)| {
                        *variant == 1 && walk.failed_guard(variants[1]) == Some(*guard)
                    };
                    walks().any(|walk| walk.miss.is_none()) && trial.walks.iter().any(is_stopped)
                }
                _ => trial.fired,
            };
            let progress = walks().map(|walk| walk.progress + usize::from(walk.miss.is_none()));
            if is_shown { SUCCESS } else { progress.max().unwrap_or(0) }
        });
        let pass = (!std::ptr::eq(*pass, passes[0])).then(|| pass.name.to_owned());
        Some((score.ok()?, Example { setting, pass, before, ..Example::default() }))
    }
}
