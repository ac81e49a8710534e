//! Judging a measured row against its target.

use crate::catalog::{MEGABYTE, SBCL_VERSION, Target};
use crate::results::{Measured, Results, Verdict};

/// Blocks are counted as a thread takes them, a page at a time, so a figure of bytes is a little off.
const SLACK: f64 = 0.02;
const EXTRA_PEAK: f64 = 32.0;
const LEAST_HITS: f64 = 99.0;

/// Patched over SBCL, if that is the version which the targets name.
fn over_sbcl(row: &Measured, results: &Results) -> Option<f64> {
    let (sbcl, version) = results.sbcl()?;
    // A packager may add to the number, as in 2.6.5.debian.
    version.strip_prefix(SBCL_VERSION).filter(|rest| !rest.starts_with(|c: char| c.is_ascii_digit()))?;
    row.over(sbcl)
}

/// None if there is no target, or the row or the SBCL that it refers to was not measured.
pub fn judge(target: Target, row: &Measured, earlier: &Results) -> Option<Verdict> {
    // A row that stock has not run meets no target over stock.
    let (stock, patched) = (row.value(0).unwrap_or(f64::NAN), row.value(1)?);
    let other = |name| earlier.rows.iter().find(|row| row.name == name);
    let bytes = row.figures[1].as_ref()?.bytes_per_call.unwrap_or(0.0);
    let (text, met) = match target {
        Target::None => return None,
        Target::Ratio(limit) => (format!("{limit}"), patched / stock <= limit),
        Target::Extra(limit) => (format!("stock + {limit}"), patched - stock <= limit),
        Target::AtMost(limit) => (format!("at most {limit}"), patched <= limit),
        Target::AtLeast(limit) => (format!("at least {limit}"), patched >= limit),
        Target::Table(limit) => {
            let hits = row.figures[1].as_ref()?.hits.unwrap_or(0.0);
            (
                format!("at most {limit}, and {hits:.1}% hits of at least {LEAST_HITS}%"),
                patched > 0.0 && patched <= limit && hits >= LEAST_HITS,
            )
        }
        Target::GrowthOver(name) => {
            let growth = patched / other(name)?.value(1)?;
            (format!("1, and grows {growth:.1}x of at most 2.0x"), growth <= 2.0 && patched <= stock)
        }
        Target::ScalesLike(name) => {
            let limit = other(name)?.value(1)?.min(1.8);
            (format!("at least {limit:.2}"), patched >= limit)
        }
        Target::OverSbcl(limit) => return judge(Target::Allocating(limit, 0.0, 0.0), row, earlier),
        Target::Allocating(limit, least, most) => {
            let fits = (least * (1.0 - SLACK)..=most * (1.0 + SLACK)).contains(&bytes);
            (format!("{limit} of SBCL"), over_sbcl(row, earlier)? <= limit && fits)
        }
        Target::NoBytes => ("0 bytes".into(), bytes == 0.0),
        Target::NearTwin(name) => {
            let ratio = patched / other(name)?.value(1)?;
            (
                format!("1, 0 bytes, and {ratio:.2}x its twin of at most 2x"),
                ratio <= 2.0 && patched <= stock && bytes == 0.0,
            )
        }
        Target::Program(limit, sbcl_limit) => {
            let sbcl = over_sbcl(row, earlier);
            let also = sbcl.map(|_| format!(", {sbcl_limit} of SBCL")).unwrap_or_default();
            let met = patched / stock <= limit
                && sbcl.is_none_or(|ratio| ratio <= sbcl_limit)
                && row.peak(1)? - row.peak(0)? <= EXTRA_PEAK * MEGABYTE;
            (format!("{limit}{also}, + {EXTRA_PEAK} MB"), met)
        }
    };
    Some(Verdict { text, met })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::results::{Build, Figure};

    fn row(name: &str, stock: f64, patched: f64) -> Measured {
        let figures = [stock, patched].map(|value| Some(Figure { runs: vec![value], ..Default::default() }));
        Measured { name: name.into(), figures: figures.into(), ..Default::default() }
    }

    #[test]
    fn each_kind_of_target_can_be_met_and_missed() {
        let mut earlier = Results::new(Vec::new());
        earlier.rows.push(row("base", 10.0, 1.5));
        for (target, stock, good, bad) in [
            (Target::Ratio(0.1), 100.0, 10.0, 11.0),
            (Target::Extra(5.0), 100.0, 105.0, 106.0),
            (Target::AtMost(5.0), 0.0, 5.0, 6.0),
            (Target::AtLeast(99.0), 0.0, 99.0, 98.0),
            (Target::GrowthOver("base"), 10.0, 3.0, 3.1),
            (Target::GrowthOver("base"), 40.0, 3.0, 3.1),
            (Target::GrowthOver("base"), 2.0, 2.0, 2.1),
            (Target::NearTwin("base"), 10.0, 3.0, 3.1),
            (Target::NearTwin("base"), 2.0, 2.0, 2.1),
            (Target::ScalesLike("base"), 2.0, 1.5, 1.4),
        ] {
            let met = |patched| judge(target, &row("", stock, patched), &earlier).unwrap().met;
            assert!(met(good) && !met(bad), "{target:?}");
        }
    }

    /// Whether a row with these times on stock, patched and SBCL, and these figures of patched, meets `target`.
    fn meets(target: Target, times: [f64; 3], bytes: f64, extra_megabytes: f64) -> bool {
        let figure = |build: usize| Figure {
            runs: vec![times[build]],
            bytes_per_call: Some(bytes),
            peak_bytes: Some((50.0 + build as f64 * extra_megabytes) * MEGABYTE),
            hits: None,
        };
        let build = |version: &str| Build { label: String::new(), version: version.into() };
        let row = Measured { figures: (0..3).map(figure).map(Some).collect(), ..Default::default() };
        judge(target, &row, &Results::new(["ECL", "ECL", "SBCL 2.6.5"].map(build).into())).unwrap().met
    }

    #[test]
    fn a_constructor_must_be_quick_and_allocate_its_instance_and_no_more() {
        let met =
            |patched, bytes| meets(Target::Allocating(2.0, 80.0, 80.0), [99.0, patched, 1.0], bytes, 0.0);
        assert!(met(2.0, 80.2));
        assert!(!met(2.1, 80.0) && !met(2.0, 0.0) && !met(2.0, 96.0));
    }

    #[test]
    fn a_table_must_be_within_its_bound_and_be_hit() {
        let met = |size, hits| {
            let mut row = row("", 0.0, size);
            row.figures[1].as_mut().unwrap().hits = hits;
            judge(Target::Table(5.0), &row, &Results::new(Vec::new())).unwrap().met
        };
        assert!(met(5.0, Some(99.0)));
        assert!(!met(6.0, Some(100.0)) && !met(5.0, Some(98.9)) && !met(5.0, None) && !met(0.0, Some(100.0)));
    }

    #[test]
    fn one_box_misses_a_target_of_unboxed_floats() {
        let mut earlier = Results::new(Vec::new());
        earlier.rows.push(row("base", 1.0, 1.0));
        for target in [Target::NoBytes, Target::NearTwin("base")] {
            let met = |bytes| {
                let mut row = row("", 9.0, 1.0);
                row.figures[1].as_mut().unwrap().bytes_per_call = Some(bytes);
                judge(target, &row, &earlier).unwrap().met
            };
            assert!(met(0.0) && !met(16.0), "{target:?}");
        }
    }

    #[test]
    fn a_program_must_meet_both_times_and_its_peak() {
        let met = |times, megabytes| meets(Target::Program(0.5, 2.0), times, 0.0, megabytes);
        assert!(met([4.0, 2.0, 1.0], 32.0));
        assert!(!met([3.9, 2.0, 1.0], 0.0) && !met([4.0, 2.0, 0.9], 0.0) && !met([4.0, 2.0, 1.0], 33.0));
    }

    #[test]
    fn only_the_named_sbcl_gives_a_verdict_and_that_by_the_best_samples() {
        let verdict = |version: &str, patched: f64, bytes: f64| {
            let build = |version: &str| Build { label: String::new(), version: version.into() };
            let runs = [vec![50.0], vec![9.0, patched, 9.0], vec![4.0, 2.0, 4.0]];
            let figures = runs
                .map(|runs| Some(Figure { runs, bytes_per_call: Some(bytes), ..Default::default() }))
                .into();
            let results = Results::new(["ECL", "ECL", version].map(build).into());
            judge(Target::OverSbcl(0.5), &Measured { figures, by_best: true, ..Default::default() }, &results)
        };
        let met = |version, patched, bytes| verdict(version, patched, bytes).map(|verdict| verdict.met);
        assert_eq!(met("SBCL 2.6.5", 1.0, 0.0), Some(true));
        assert_eq!(met("SBCL 2.6.5-abc", 1.1, 0.0), Some(false));
        assert_eq!(met("SBCL 2.6.5", 1.0, 16.0), Some(false));
        for other in ["SBCL 2.2.9.debian", "SBCL 2.6.50", "ECL"] {
            assert_eq!(met(other, 1.0, 0.0), None);
        }
    }
}
