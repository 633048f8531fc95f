"""Match objects, bytes, unusual syntax and the errors of patterns."""
import re


def attempt(*actions):
    for action in actions:
        try:
            print(repr(action()))
        except Exception as error:
            print(type(error).__name__, error)


tokens = re.compile(r'(?P<number>\d+(\.\d+)?)|(?P<word>\w+)|(?P<space>\s+)', re.I | re.S)
print([(m.lastgroup, m.lastindex, m.span()) for m in tokens.finditer('茶 1.5')], tokens, tokens.flags, dict(tokens.groupindex), re.I | re.M)
found = tokens.search('一二 345', 3, 5)
print(found, found.pos, found.endpos, found.string, found.expand(r'<\g<number>>'), found.re is tokens, isinstance(found, re.Match), tokens.match('a', 5))
print(re.findall(rb'[\x80-\xff]+|\w', b'a\xff\xfe'), re.sub(b'a', b'\\n', b'ab'), re.escape(b'a.'), re.findall('a*?', 'aa'), re.split('x*', 'axb'))
print(re.findall(r'[]a-]|[[&~]|[\w.-]', ']-[&'), re.findall(r'(?i:a)b|\101\x42', 'Ab AB aB'), re.findall(r'(<)?a(?(1)>|!)', '<a> a! <a'), re.findall('a++a|(?>b)', 'aab'))
print(re.sub('$', '!', 'a\nb\n'), re.sub('(?m)^', '>', 'a\nb'), re.findall(r'\b\w', 'é a', re.A), re.findall('[^\ud800-\udfff]', 'a'), re.findall('(?x) a\\ [ ] #c', 'a  '))
for source in ('(', ')', '[a', '*', 'a**', '[z-a]', r'\q', r'\1', '(?P<1>a)', '(?P<a>a)(?P<a>b)', '(?<=a+)', '(?<a>b)', 'a(?i)', 'a{2,1}', '\\', r'\x1', '(?P=a)', 'a\n(b'):
    attempt(lambda: re.compile(source))
attempt(lambda: re.sub('a', r'\1', 'a'), lambda: re.sub('a', r'\d', 'a'), lambda: re.sub('a', r'\g<b>', 'a'), lambda: found.group(9), lambda: found['absent'])
attempt(lambda: re.match('a', 1), lambda: re.match(1, 'a'), lambda: re.match('a', b'a'), lambda: re.match(tokens, 'a', re.I), lambda: re.sub('a', r'\-', 'a'))
