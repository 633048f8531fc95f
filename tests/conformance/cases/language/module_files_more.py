"""Encodings, line endings, files of bytes and walks over folders."""
import io
import os


def attempt(*actions):
    for action in actions:
        try:
            print(repr(action()))
        except Exception as error:
            print(type(error).__name__, error)


def stored(name):
    with open(name, 'rb') as source:
        return source.read()


for encoding in ('gbk', 'utf-8-sig', 'utf-16'):
    for mode in 'wa':
        with open(encoding, mode, encoding=encoding, newline='\r\n') as out:
            out.writelines(['茶\n', 'b'])
    with open(encoding, encoding=encoding) as source:
        print(stored(encoding), source.readline(), source.seek(source.tell()), list(source))
with open('mixed', 'w+', newline='') as both:
    both.write('a\r\nb\rc\n')
    both.seek(0)
    print(both.readlines(), both.seek(0), both.read(2), both.truncate(6), both.seek(0, 2), both.write('!'))
with open('mixed') as source:
    print([source.read(2), source.readline(5), source.read()], source.readable(), source.writable())
    attempt(lambda: source.write('x'))
open('dropped', 'w').write('kept')
print(stored('dropped'))
attempt(lambda: open('gbk', encoding='utf-8').read(), lambda: open('dropped', 'rw'), lambda: open('dropped', 'rb', encoding='gbk'), lambda: open('.'))
attempt(lambda: open('dropped', encoding='none'), lambda: open('x', 'wb').write('text'), lambda: open('x', 'w').write(b''), lambda: open(None))
memory = io.BytesIO(b'ab\ncd')
print(memory.readline(), memory.write(b'X'), memory.tell(), memory.seek(7), memory.write(b'!'), memory.getvalue(), memory.seek(-2, 2), memory.read())
print(list(io.TextIOWrapper(io.BytesIO('一\n二'.encode('gbk')), encoding='gbk')), isinstance(memory, io.IOBase), io.StringIO('a\r\nb', None).read())
text = io.StringIO('一二三')
print(text.seek(1), text.write('x'), text.truncate(), text.seek(4), text.write('y'), repr(text.getvalue()))
os.makedirs('tree/a/b')
open('tree/a/file', 'x').close()
print([(folder, folders, files) for folder, folders, files in os.walk('tree', topdown=False)], os.stat('mixed').st_size)
print(os.path.relpath('tree/a', 'tree/c/d'), os.path.commonpath(['/a/b/c', '/a/b/d']), os.path.expandvars('$TZ/${UNSET_NAME}'))
print([os.path.normpath(path) for path in ('', '//a', '///a/..', '../../a/..')], os.path.split('//a'), os.path.splitext('a.b/..c'))
attempt(lambda: os.rmdir('tree'), lambda: os.listdir('mixed'), lambda: os.path.join('a', 1), lambda: os.environ.__setitem__('A', 1))
