//! Every test of odsh. They share one binary because linking each one costs seconds.

mod conformance;
mod support;
