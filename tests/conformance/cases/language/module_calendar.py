"""Lengths of months, leap years and weeks."""
import calendar


def attempt(*actions):
    for action in actions:
        try:
            print(repr(action()))
        except Exception as error:
            print(type(error).__name__, error)


print([calendar.monthrange(year, 2) for year in (1900, 2000, 2023, 2024)], calendar.leapdays(1900, 2024), calendar.isleap(2100))
print(calendar.weekday(2024, 3, 5), calendar.timegm((2024, 3, 5, 14, 7, 9)), calendar.month_abbr[3], list(calendar.day_name))
print(calendar.monthcalendar(2021, 2), calendar.Calendar(calendar.SUNDAY).monthdatescalendar(2024, 3)[0][0])
print(list(calendar.Calendar(6).itermonthdays2(2024, 2))[3:6])
print(calendar.month(2024, 2))
calendar.setfirstweekday(calendar.SUNDAY)
print(calendar.month(2023, 12, 4))
attempt(lambda: calendar.monthrange(2024, 13), lambda: calendar.setfirstweekday(7))
