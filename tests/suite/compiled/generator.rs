//! Writes random functions of a row. Most operations get operands of a fitting type, and a few do not.

use fastrand::Rng;

/// The forms of each kind of expression, apart by `¦`. `$k` stands for an expression of kind `k`.
const GRAMMAR: &[(char, &str, &str)] = &[
    (
        'i',
        "row.n¦row.m¦row[0]¦row['m']¦i¦i¦j¦0¦1¦-1¦2¦3¦7¦-5¦64¦LIMIT¦9223372036854775807¦9007199254740993",
        "($i + $i)¦($i - $i)¦($i * $i)¦($i // $i)¦($i % $i)¦($i // 4)¦($i % 8)¦($i % 7)¦($i // -3)¦($i & $i)¦($i | $b)¦\
         ($i ^ $i)¦($i >> 3)¦($i >> $k)¦($i << $k)¦($i ** 2)¦($i ** $k)¦(-$i)¦(~$i)¦abs($i)¦min($i, $i)¦max($i, $i, $i)¦\
         int($f)¦round($f)¦math.floor($f)¦math.ceil($f)¦len($s)¦len($l)¦len($w)¦$s.find($s)¦$s.count($s)¦ord($s[$k])¦\
         sum($l)¦max($l, default=$i)¦min($l, key=lambda v: -v)¦$l[$k]¦divmod($i, $i)[$k]¦DAYS[$k]¦(4, $i, 6)[$k]¦\
         RATES.get($s, $i)¦($i if $b else $i)¦($i or $i)¦($b + $b)¦int($s)¦clamp($i)¦clamp($i, high=$i)¦pow($i, 3, 7)¦\
         sum(1 for c in $s if c > $s)¦sum(a * b for a, b in zip($l, $l))¦next(iter($l), $i)¦round($i, -1)¦factorial($k)¦\
         len({v % 3 for v in $l})¦math.gcd($i, $i)¦(lambda a, b=$i: a - b + i)($i)¦SCALE.apply($i)¦POINT.x¦$l.count($i)¦\
         $t.year¦$t.weekday()¦$d.days¦($d // $d)¦fibonacci($k + 5)¦len(WORD.findall($s))",
    ),
    ('k', "0¦1¦-1¦2¦-2¦3¦row.m", "($i % 5)¦($i % 7 - 3)"),
    (
        'f',
        "row.x¦row.y¦x¦x¦0.0¦-0.0¦0.5¦2.5¦-1.5¦1e300¦math.pi¦9007199254740992.0",
        "($f + $n)¦($n - $f)¦($f * $n)¦($n / $n)¦($f // $n)¦($n % $f)¦($f ** 2)¦($n ** $f)¦(-$f)¦abs($f)¦float($i)¦\
         float($s)¦math.sqrt($n)¦math.log($n)¦math.exp($n)¦math.sin($n)¦math.cos($n)¦math.tan($n)¦math.asin($n)¦\
         math.acos($n)¦math.log10($n)¦math.atan2($n, $n)¦math.fabs($n)¦math.hypot($n, $n)¦round($f, $k)¦min($f, $f)¦\
         max($f, $f)¦($f if $b else $f)¦sum(v / 2 for v in $l)¦SCALE.half¦$d.total_seconds()¦($d / $d)",
    ),
    ('n', "row.n¦row.x¦i¦x¦2¦0.25", "$i¦$f¦$i¦$f¦$b¦min($i, $f)¦max($n, $n)¦($n + $n)¦($n and $n)¦RATES[$s]¦MIXED[$k]"),
    (
        'b',
        "row.flag¦True¦False¦(row.s is None)¦(row.n is not None)",
        "($n < $n)¦($n <= $n)¦($n == $n)¦($n != $n)¦($n > $n >= $n)¦($s == $s)¦($s != 'a')¦($s == '')¦($s < $s)¦($s in $s)¦\
         ($a == $a)¦(not $a)¦bool($a)¦($b and $b)¦($b or $b)¦($b & $b)¦($b ^ $b)¦($a in (1, 'a', None, 2.5))¦($i in $l)¦\
         ($s in RATES)¦($s not in STOP)¦($i in range($k, 9))¦$s.startswith($s)¦$s.endswith(('a', $s))¦$s.isdigit()¦\
         $s.isalpha()¦$s.isalnum()¦$s.isspace()¦$s.isupper()¦$s.islower()¦any(v > $i for v in $l)¦all($w)¦math.isnan($f)¦\
         isinstance($a, (int, str))¦(type($a) is float)¦($b is True)¦(($i, $s) < ($i, $s))¦($l == $l)¦\
         ($t < $t)¦($d == $d)¦bool($m)¦(not $d)",
    ),
    (
        's',
        "row.s¦row.t¦row.t¦s¦s¦''¦'a'¦' '¦','¦'é'¦'Ab c'¦'12'",
        "($s + $s)¦($s * $k)¦$s[$k]¦$s[$k:]¦$s[:$k]¦$s[$k:$k]¦$s[::-1]¦$s[$k::$k]¦$s.lower()¦$s.upper()¦$s.title()¦\
         $s.strip()¦$s.lstrip($s)¦$s.rstrip($s)¦$s.replace($s, $s)¦$s.zfill(5)¦$s.join($w)¦''.join(c.upper() for c in $s)¦\
         '-'.join(map(str, $l))¦$w[$k]¦str($a)¦repr($a)¦('%s:%5.1f' % ($a, $n))¦'{}|{:>4}'.format($a, $s)¦f'{i}{s!r}{x:.2f}'¦\
         f'<{j}{row.flag}>'¦chr($i % 1000)¦min($s, $s)¦max($w, key=len)¦($s or $s)¦($s if $b else $s)¦$s.partition($s)[$k]¦\
         $t.strftime('%d/%m')¦$m.group(1)¦$m[$k]¦re.sub('[ab]', '-', $s)¦backwards($s)",
    ),
    (
        'l',
        "items¦items¦[]¦[3, 1, 2]¦PRIMES¦row.list",
        "[$i, $i]¦list(range($k))¦list(range($k, $k, $k))¦[v * $i for v in $l if v != $i]¦($l + $l)¦($l * 2)¦$l[$k:]¦\
         sorted($l)¦sorted($l, key=abs, reverse=$b)¦list(reversed($l))¦list(reversed(range($k)))¦list(evens($l))¦\
         [at + len(w) for at, w in enumerate($w, $k)]¦list(filter(None, $l))¦[*$l, $i]¦list(tally($w).values())¦\
         [v + 1 for v in set($l)]¦[len(k) + v for k, v in RATES.items()]",
    ),
    (
        'w',
        "row.t.split()¦['b', 'a']",
        "$s.split()¦$s.split($s)¦$s.split(None, $k)¦$s.split(',', 1)¦list($s)¦sorted($w)¦$w[1:]¦list(tally($w))",
    ),
    (
        'a',
        "None¦row.n¦row.s¦any_",
        "$i¦$f¦$b¦$s¦$l¦$w¦($a, $a)¦($a if $b else $a)¦($a or $a)¦tally($w)¦$t¦$t.date()¦$d¦$m.groups()",
    ),
    (
        't',
        "row.when¦row.when¦START",
        "($t + $d)¦($t - $d)¦datetime(2024, $k, 28)¦$t.replace(hour=$k)¦datetime.strptime($s, '%H')¦max($t, $t)",
    ),
    ('d', "timedelta(0)¦timedelta(hours=row.m)", "($t - $t)¦($d * $n)¦($d + $d)¦abs($d)¦timedelta($k)"),
    ('m', "WORD.search(row.t)", "WORD.match($s)¦re.search('(b)|(.)', $s)"),
];

const STATEMENTS: &str = "i = $i¦i += $i¦j = $i¦x = $f¦x *= $n¦x = $n¦s = $s¦s += $s¦any_ = $a¦i, j = j, $i¦items = list($l)¦\
    items.append($i)¦items[$k] = $i¦items += [$i]¦items.extend(v for v in $l if v not in items)¦items.sort()¦j = items.pop()¦s, any_ = $w¦assert $b";
const BLOCKS: &str = "if $b:¦if $b:¦if $a:¦for j in range($k):¦for j in $l[:4]:¦for s in $s[:4]:¦for s in $w:¦\
    for j, any_ in zip(range(3), $w):¦for any_ in (1, 'a', None):¦try:";

/// What the functions may use.
pub const HELPERS: &str = "
import collections, math, re
from datetime import datetime, timedelta
START, WORD = datetime(2024, 2, 29), re.compile('([a-z]+)( )?')
LIMIT, PRIMES, MIXED = 10, [2, 3, 5, 7], [1, 2.5, True]
DAYS = (31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31)
RATES, STOP = {'a': 1, '': 2, '12': 3, ' ': 4}, {'a', 'é'}
POINT = collections.namedtuple('Point', 'x y')(3, 4)
def clamp(n, low=-9, high=9):
    return low if n < low else high if n > high else n
def factorial(n):
    return 1 if n < 2 else n * factorial(n - 1)
def fibonacci(n):
    return fibonacci(n - 1) + fibonacci(n - 2) if n > 1 else n or 0.5
def backwards(text):
    return text and backwards(text[1:]) + text[0]
def evens(numbers):
    yield from (n for n in numbers if n % 2 == 0)
    yield 0
def tally(words):
    counts = {}
    for word in words:
        counts[word] = counts.get(word, 0) + 1
    return counts
class Scale:
    offset = 1
    def __init__(self):
        self.factor = 3
    def apply(self, n):
        return n * self.factor + self.offset
    @property
    def half(self):
        return self.factor / 2
SCALE = Scale()
";

pub struct Generator(pub Rng);

impl Generator {
    fn pick(&mut self, forms: &'static str) -> &'static str {
        self.0.choice(forms.split('¦').collect::<Vec<_>>()).unwrap()
    }

    /// Fills in each `$k` of a form.
    pub fn fill(&mut self, form: &str, depth: u32) -> String {
        let mut pieces = form.split('$');
        let first = pieces.next().unwrap().to_owned();
        pieces.fold(first, |text, piece| text + &self.expression(piece.chars().next().unwrap(), depth) + &piece[1..])
    }

    fn expression(&mut self, kind: char, depth: u32) -> String {
        let kind = if kind != 'k' && self.0.u32(..150) == 0 { 'a' } else { kind };
        let (_, leaves, branches) = GRAMMAR.iter().find(|(own, ..)| *own == kind).unwrap();
        if depth == 0 || self.0.u32(..4) == 0 {
            return format!("({})", self.pick(leaves));
        }
        let form = self.pick(branches);
        self.fill(form, depth - 1)
    }

    pub fn statements(&mut self, indent: usize, depth: u32, in_loop: bool) -> String {
        let (margin, mut text) = (" ".repeat(indent), String::new());
        for _ in 0..self.0.u32(1..3) {
            if depth == 0 || self.0.bool() {
                let form = self.pick(STATEMENTS);
                text += &format!("{margin}{}\n", self.fill(form, 2));
                continue;
            }
            let head = self.pick(BLOCKS);
            let body = self.statements(indent + 4, depth - 1, in_loop || head.starts_with("for"));
            text += &format!("{margin}{}\n{body}", self.fill(head, 2));
            if head.starts_with("if") && in_loop && self.0.bool() {
                text += &format!("{margin}    {}\n", self.pick("break¦continue"));
            }
            if head == "try:" || self.0.u32(..3) == 0 {
                let clause =
                    if head == "try:" { self.pick("except (ValueError, TypeError):¦finally:") } else { "else:" };
                text += &format!("{margin}{clause}\n{}", self.statements(indent + 4, 0, false));
            }
        }
        text
    }
}
