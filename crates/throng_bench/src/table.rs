//! Results, printed as Markdown or JSON.

use serde::Serialize;
use std::fmt;

#[derive(Serialize)]
pub struct Table {
    title: String,
    /// The first is the heading of the labels.
    columns: Vec<&'static str>,
    rows: Vec<Row>,
}

#[derive(Serialize)]
struct Row {
    label: String,
    /// NaN where there is nothing to say.
    values: Vec<f64>,
}

impl Table {
    pub fn new(title: impl Into<String>, columns: &[&'static str]) -> Self {
        Self {
            title: title.into(),
            columns: columns.into(),
            rows: Vec::new(),
        }
    }

    pub fn row(&mut self, label: impl ToString, values: &[f64]) {
        let (label, values) = (label.to_string(), values.into());
        self.rows.push(Row { label, values });
    }

    /// Adds the geometric mean of the columns whose heading begins with `÷`.
    pub fn with_mean_ratios(mut self) -> Self {
        let mean = |(column, heading): (usize, &&str)| {
            let logs = self.rows.iter().map(|row| row.values[column].ln());
            let mean = (logs.sum::<f64>() / self.rows.len() as f64).exp();
            if heading.starts_with('÷') {
                mean
            } else {
                f64::NAN
            }
        };
        let means: Vec<_> = self.columns[1..].iter().enumerate().map(mean).collect();
        self.row("geometric mean", &means);
        self
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "### {}\n\n| {} |", self.title, self.columns.join(" | "))?;
        writeln!(f, "|---|{}", "---:|".repeat(self.columns.len() - 1))?;
        for row in &self.rows {
            write!(f, "| {} |", row.label)?;
            for &value in &row.values {
                let decimals = (2.0 - value.abs().log10().floor()).clamp(0.0, 5.0) as usize;
                match value {
                    _ if value.is_nan() => write!(f, " |")?,
                    _ if value.fract() == 0.0 => write!(f, " {value} |")?,
                    _ => write!(f, " {value:.decimals$} |")?,
                }
            }
            writeln!(f)?;
        }
        Ok(())
    }
}
