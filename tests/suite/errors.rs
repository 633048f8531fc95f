//! Reports of uncaught errors.

use crate::support::{Sandbox, fails};

#[test]
fn a_report_quotes_each_call_and_ends_as_pythons_does() {
    assert_eq!(
        fails("def share(总数):\n    return '份额', 1 / 总数\n\nprint(share(0))"),
        "\
Traceback (most recent call last):
 --> script.py:4:7
  |
4 | print(share(0))
  |       ^^^^^^^^
 --> script.py:2:18
  |
2 |     return '份额', 1 / 总数
  |                    ^^^^^^^^ in share
ZeroDivisionError: division by zero
"
    );
}

#[test]
fn a_syntax_error_stops_the_script_before_it_starts() {
    let outcome = Sandbox::new().script("print('ran')\nx = (1 +* 2)");
    assert_eq!(outcome.stdout, "");
    let report = outcome.failure();
    assert!(report.starts_with(" --> script.py:2:9\n") && report.contains("\nSyntaxError: "), "{report}");
}

#[test]
fn misspelt_names_get_a_suggestion() {
    for (code, meant) in [
        ("iris.sepalwith", "sepalwidth"),
        ("iris['nmae']", "name"),
        ("iris.gruopby('name')", "groupby"),
        ("o.get_table('pyodps_irs').to_df()", "pyodps_iris"),
        ("irsi", "iris"),
    ] {
        let report = fails(&format!("iris = DataFrame(o.get_table('pyodps_iris'))\n{code}"));
        assert!(report.contains(&format!("\nhint: did you mean '{meant}'?\n")), "{report}");
    }
}

#[test]
fn a_failure_in_the_data_points_back_to_the_step() {
    let report = fails("df = DataFrame({'a': ['1', 'two']})\nnumbers = df.a.astype('int')\nnumbers.execute()");
    assert!(report.contains("3 | numbers.execute()\n"), "{report}");
    let step =
        "2 | numbers = df.a.astype('int')\n  |           ^^^^^^^^^^^^^^^^^^ the step that failed was written here";
    assert!(report.contains(step) && report.lines().last().unwrap().contains("'two'"), "{report}");
}

#[test]
fn recursion_is_folded() {
    let report = fails("def down(n):\n    return down(n - 1) if n else 1 / n\ndown(100)");
    assert!(report.contains("\n  [the call above is repeated 99 more times]\n"), "{report}");
    let report = fails("def ping(): pong()\ndef pong(): ping()\nping()");
    assert!(report.contains("[the 2 calls above are repeated ") && report.lines().count() < 25, "{report}");
    let chain: String = (0..100).map(|n| format!("def f{n}(): f{}()\n", n + 1)).collect();
    let report = fails(&(chain + "f0()"));
    assert!(report.contains("left out") && report.contains("in f99") && report.lines().count() < 60, "{report}");
}

#[test]
fn causes_come_first() {
    let outline = |raise: &str| {
        let report = fails(&format!("try:\n    {{}}['k']\nexcept KeyError as error:\n    {raise}"));
        report
            .lines()
            .filter(|line| line.starts_with(char::is_alphabetic))
            .map(|line| &line[..8])
            .collect::<Vec<_>>()
            .join("|")
    };
    assert_eq!(outline("raise ValueError from error"), "Tracebac|KeyError|The abov|Tracebac|ValueErr");
    assert_eq!(outline("raise ValueError"), "Tracebac|KeyError|During h|Tracebac|ValueErr");
    assert_eq!(outline("raise ValueError from None"), "Tracebac|ValueErr");
}

#[test]
fn a_report_holds_no_control_characters_and_no_keys() {
    let report = fails("raise ValueError('\x1b[2J\u{9b}\u{202e}')");
    assert!(report.ends_with("ValueError: \\x1b[2J\\x9b\\u202e\n"), "{report}");
    assert!(!report.contains(['\x1b', '\u{9b}', '\u{202e}']), "{report:?}");
    let report = fails("from odps import ODPS\nODPS('my-id', 'my-key', projct)");
    assert!(report.contains("ODPS('*****', '******', projct)"), "{report}");
}

#[test]
fn an_enormous_line_is_quoted_in_part() {
    let report = fails(&format!("x = 1{}", "+1".repeat(200_000)));
    assert!(report.len() < 1000, "{report:.2000}");
}

#[test]
fn any_broken_program_gets_a_report() {
    let program = "def f(名, b=[1, 2]):\r\n\treturn f'{名!r:>{b}}' + '''x\n'''  # 注\nf(\\\n1)[9]\n";
    let mut random = fastrand::Rng::with_seed(3);
    let sandbox = Sandbox::new();
    for _ in 0..40 {
        let kept = random.usize(..program.len());
        let damaged: String = program.chars().take(kept).filter(|_| random.usize(..12) > 0).collect();
        let outcome = sandbox.script(&damaged);
        if outcome.status != Some(0) {
            assert!(outcome.failure().contains("--> script.py:"), "{damaged:?}");
        }
    }
}
