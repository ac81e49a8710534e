//! The programs, or else all timed rows, as bars, each over the baseline's time.

use crate::results::{Measured, Results};
use crate::table::quantity;
use anyhow::{Result, ensure};
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

const COLOURS: [RGBColor; 3] = [RGBColor(176, 176, 176), RGBColor(0, 114, 178), RGBColor(230, 159, 0)];
const BAR: i32 = 11;
const LEFT: i32 = 190;
const TOP: i32 = 64;
const FULL: f64 = 520.0;

pub fn render(results: &Results) -> Result<String> {
    let mut rows: Vec<_> = results.rows.iter().filter(|row| row.unit == "ns").collect();
    let is_program = |row: &&Measured| row.group == "programs";
    if rows.iter().any(is_program) {
        rows.retain(is_program);
    }
    ensure!(!rows.is_empty(), "there is no timed row to chart");
    let builds = results.builds.len().min(COLOURS.len());
    let pitch = BAR * builds as i32 + 9;
    let longest = rows.iter().flat_map(|row| (0..builds).filter_map(|b| row.ratio(b))).fold(1.0, f64::max);
    let font = |size, side| TextStyle::from(("sans-serif", size)).pos(Pos::new(side, VPos::Center));

    let mut svg = String::new();
    let size = (830, (TOP + pitch * rows.len() as i32 + 8) as u32);
    let area = SVGBackend::with_string(&mut svg, size).into_drawing_area();
    area.fill(&WHITE)?;
    let title = format!("Time relative to {} (shorter is faster)", results.builds[0].label);
    area.draw_text(&title, &font(20, HPos::Left), (LEFT, 18))?;
    for ((build, colour), x) in results.builds.iter().zip(COLOURS).zip((LEFT..).step_by(180)) {
        area.draw(&Rectangle::new([(x, 38), (x + 12, 50)], colour.filled()))?;
        let legend = match build.version.starts_with(&build.label) {
            true => build.version.clone(),
            false => format!("{} {}", build.label, build.version),
        };
        area.draw_text(&legend, &font(15, HPos::Left), (x + 18, 44))?;
    }
    for (row, top) in rows.iter().zip((TOP..).step_by(pitch as usize)) {
        area.draw_text(&row.name, &font(16, HPos::Right), (LEFT - 8, top + BAR * builds as i32 / 2))?;
        for (build, y) in (0..builds).zip((top..).step_by(BAR as usize)) {
            let (Some(ratio), Some(time)) = (row.ratio(build), row.value(build)) else { continue };
            let end = LEFT + (FULL * ratio / longest).ceil() as i32;
            area.draw(&Rectangle::new([(LEFT, y), (end, y + BAR - 1)], COLOURS[build].filled()))?;
            let over_sbcl = results.sbcl().filter(|_| build == 1).and_then(|(sbcl, _)| row.over(sbcl));
            let beside = over_sbcl.map(|ratio| format!(", {ratio:.2} × SBCL's")).unwrap_or_default();
            area.draw_text(&(quantity(time, "ns") + &beside), &font(12, HPos::Left), (end + 4, y + BAR / 2))?;
        }
    }
    area.present()?;
    drop(area);
    Ok(svg)
}
