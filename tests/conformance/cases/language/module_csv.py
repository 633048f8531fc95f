"""Reading and writing separated fields."""
import csv
import io


def attempt(*actions):
    for action in actions:
        try:
            print(repr(action()))
        except Exception as error:
            print(type(error).__name__, error)


def written(rows, **options):
    out = io.StringIO()
    csv.writer(out, **options).writerows(rows)
    return out.getvalue()


def read(text, **options):
    return list(csv.reader(io.StringIO(text, newline=''), **options))


rows = [['a,b', 'say "hi"', 'two\nlines', None, 1.5, 2, '茶'], [''], []]
for options in ({}, {'quoting': csv.QUOTE_ALL}, {'quoting': csv.QUOTE_NONNUMERIC}, {'dialect': 'unix'}, {'dialect': csv.excel_tab},
                {'doublequote': False, 'escapechar': '\\'}):
    attempt(lambda: written(rows, **options), lambda: read(written(rows, **options), **options))
attempt(lambda: read('a, "b,c"', skipinitialspace=True), lambda: read('"a"b,c"d",\r\n"open'), lambda: read('a\\,b', escapechar='\\'))
attempt(lambda: read('"a"b', strict=True), lambda: read('"open', strict=True), lambda: read('x', quoting=csv.QUOTE_NONNUMERIC))
attempt(lambda: written([['a,b']], quoting=csv.QUOTE_NONE), lambda: written([1]), lambda: read('', delimiter='||'))
attempt(lambda: list(csv.reader([b'a'])), lambda: read('', dialect='absent'), lambda: read('', separator=';'))
with open('tea.csv', 'w', newline='', encoding='gbk') as out:
    writer = csv.DictWriter(out, ['名称', 'count'], restval='-')
    writer.writeheader()
    writer.writerows([{'名称': '茶', 'count': 2}, {'名称': 'jam'}])
    attempt(lambda: writer.writerow({'other': 1}))
    out.write('\r\nshort\r\na,b,c\r\n')
with open('tea.csv', newline='', encoding='gbk') as source:
    reader = csv.DictReader(source)
    print(reader.fieldnames, list(reader), reader.line_num)
