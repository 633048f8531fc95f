//! The sample tables built into the binary. `sample-data/README.md` says where they come from.

use super::{ColumnType, Definition, TableInfo, parse_columns};
use crate::data::{Batch, Datum, Result, TableName};

struct Sample {
    name: &'static str,
    columns: &'static str,
    csv: &'static str,
}

macro_rules! samples {
    ($($name:literal: $columns:literal,)*) => {
        &[$(Sample { name: $name, columns: $columns, csv: include_str!(concat!("../../sample-data/", $name, ".csv")) }),*]
    };
}

const SAMPLES: &[Sample] = samples! {
    "pyodps_iris": "sepallength double comment 'Sepal length (cm)', sepalwidth double comment 'Sepal width (cm)',
        petallength double comment 'Petal length (cm)', petalwidth double comment 'Petal width (cm)',
        name string comment 'Type'",
    "coordinates1": "latitude double, longitude double, id string",
    "coordinates2": "latitude double, longitude double, id string",
    "products": "product string, category string",
    "ratings": "product string, rating bigint, value double",
    "wells": "name string, id bigint, depth double",
    "readings": "id bigint, name string, f1 double, f2 double, f3 double, f4 double",
    "sales": "shop string, floor string, item string, units bigint, price double",
    "meals": "name string, kv string",
    "sentences": "sentence string",
    "stop_words": "stops string",
};

pub fn sample_names() -> impl Iterator<Item = &'static str> {
    SAMPLES.iter().map(|sample| sample.name)
}

fn find(name: &TableName) -> Option<&'static Sample> {
    SAMPLES.iter().find(|sample| sample.name == name.name)
}

pub(super) fn table(name: &TableName) -> Option<TableInfo> {
    let columns = parse_columns(find(name)?.columns).ok()?;
    let mut table = TableInfo::new(name.clone(), Definition { columns, ..Default::default() }).ok()?;
    table.is_sample = true;
    Some(table)
}

pub(super) fn rows(table: &TableInfo) -> Result<Batch> {
    let csv = find(&table.name).map_or("", |sample| sample.csv);
    let mut values = vec![Vec::new(); table.schema().len()];
    for record in csv::Reader::from_reader(csv.as_bytes()).records().flatten() {
        for ((values, column), cell) in values.iter_mut().zip(&table.definition.columns).zip(&record) {
            values.push(match column.kind {
                ColumnType::Bigint => cell.parse().map_or(Datum::Null, Datum::Int),
                ColumnType::Double => cell.parse().map_or(Datum::Null, Datum::Float),
                _ => Datum::Text(cell.to_owned()),
            });
        }
    }
    Batch::from_columns(table.schema().clone(), &values)
}
