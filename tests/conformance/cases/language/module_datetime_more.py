"""Zones, ISO forms, rounding of differences and the errors of dates."""
import time
from datetime import date, datetime, timedelta, timezone, tzinfo
from datetime import time as clock


def attempt(*actions):
    for action in actions:
        try:
            print(repr(action()))
        except Exception as error:
            print(type(error).__name__, error)


class Summer(tzinfo):
    def utcoffset(self, moment):
        return timedelta(hours=1) + self.dst(moment)

    def dst(self, moment):
        return timedelta(hours=4 <= moment.month <= 9)

    def tzname(self, moment):
        return 'summer' if self.dst(moment) else 'winter'


class Day(date):
    def is_weekend(self):
        return self.weekday() > 4


noon = datetime(2024, 7, 1, 12, tzinfo=timezone.utc)
there = noon.astimezone(Summer())
print(there, there.strftime('%Z %z'), there == noon, hash(there) == hash(noon), there - noon, there.timetuple(), noon.astimezone())
print(repr(noon), repr(timezone(timedelta(hours=-3, minutes=-30), 'NST')), timezone(timedelta(hours=8)), noon.timetz(), noon.ctime())
print(Day(2024, 7, 6).is_weekend(), Day.fromisoformat('2024-07-01').is_weekend(), date(2024, 12, 30).isocalendar(), f'{noon:%H}h {noon.date():%-d/%-m}')
print(date.min, datetime.max, timedelta.min, clock.max, date.fromordinal(739000), date.fromisocalendar(2020, 53, 7), datetime.fromordinal(1))
print(repr(clock(1, 2, 0, 5)), clock(1) < clock(2), clock(23, 5).isoformat('minutes'), clock.fromisoformat('04:05:06.7+08:00'))
for text in ('20240305', '2024-W10-2', '2024-03-05T14', '20240305T140709,1234567-0130', '2024-3-5', '2024-13-01', '2024-03-05 25:00', '2024-03-05T'):
    attempt(lambda: datetime.fromisoformat(text))
second = timedelta(seconds=1)
print(timedelta(microseconds=0.5), timedelta(microseconds=1.5), second * 0.1, second / 3, -second // 7, divmod(timedelta(1), 7 * second), 2.5 * second)
print(sum([second, second], timedelta()), timedelta(hours=-1.5), date(2024, 1, 1) - timedelta(hours=1), date(2024, 1, 1) + timedelta(hours=-1))
attempt(lambda: second / 0, lambda: second + 1, lambda: timedelta(days='1'), lambda: timedelta(days=10 ** 9), lambda: date.max + timedelta(1))
attempt(lambda: datetime(2024, 1, 1, 24), lambda: date(0, 1, 1), lambda: date('2024', 1, 1), lambda: timezone(timedelta(1)), lambda: noon.replace(tzinfo=8))
attempt(lambda: datetime.fromtimestamp(1700000000000), lambda: datetime.fromtimestamp('1'), lambda: datetime.fromtimestamp(-1.5), lambda: noon < datetime.min)
attempt(lambda: datetime.strptime(None, '%Y'), lambda: datetime.strptime('1', '%Q'), lambda: noon < '2024', lambda: noon.date() - noon)
print(time.gmtime(0).tm_zone, time.localtime(0).tm_zone, time.strftime('%z %Z', time.localtime(0)), time.ctime(0), time.timezone, time.tzname)
print(time.strptime('1 +0800', '%d %z').tm_gmtoff, time.mktime(noon.timetuple()), datetime(*time.gmtime(86400)[:6]), time.struct_time(range(9)).tm_mon)
attempt(lambda: time.sleep(-1), lambda: time.mktime([1]), lambda: time.mktime((1, 2)), lambda: time.strftime('%m', (2024, 13, 1, 0, 0, 0, 0, 1, 0)))
