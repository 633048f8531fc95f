"""Context managers, warnings and tracebacks as text."""
import contextlib
import io
import sys
import traceback
import warnings


def attempt(*actions):
    for action in actions:
        try:
            print(repr(action()))
        except Exception as error:
            print(type(error).__name__, error)


@contextlib.contextmanager
def step(name, swallow=False):
    print('enter', name)
    try:
        yield name.upper()
    except KeyError:
        if not swallow:
            raise
    finally:
        print('leave', name)


@step('decorator')
def work():
    return 1


def fail(manager):
    with manager:
        raise KeyError('k')
    return 'swallowed'


attempt(work, work, lambda: fail(step('a')), lambda: fail(step('b', True)), lambda: fail(contextlib.suppress(LookupError)))
attempt(lambda: fail(contextlib.contextmanager(lambda: iter([]))()))
with contextlib.ExitStack() as stack:
    print([stack.enter_context(step(name, name == 'x')) for name in 'xy'])
    stack.callback(print, 'callback')
    raise KeyError
with contextlib.closing(io.StringIO()) as buffer, contextlib.nullcontext(5) as five:
    with contextlib.redirect_stdout(buffer):
        print('caught', five)
    print(repr(buffer.getvalue()))
print(buffer.closed)
with warnings.catch_warnings(record=True) as caught:
    warnings.filterwarnings('ignore', 'quiet')
    for _ in range(2):
        warnings.warn('loud', FutureWarning)
    warnings.warn('Quiet please')
    warnings.simplefilter('error')
    attempt(lambda: warnings.warn('raised'))
print([(str(warning.message), warning.category.__name__) for warning in caught])
try:
    try:
        1 / 0
    except ZeroDivisionError as error:
        raise ValueError('bad row') from error
except ValueError as error:
    print([line for line in traceback.format_exc().splitlines() if not line.startswith(' ')])
    print(traceback.format_exception_only(error), sys.exc_info()[0], "raise ValueError('bad row')" in traceback.format_exc())
print(traceback.format_exc())
