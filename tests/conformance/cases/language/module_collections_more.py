"""The corners of the containers, their copies, and heaps and sorted lists."""
import bisect
import copy
import heapq
import json
from collections import ChainMap, Counter, OrderedDict, UserDict, defaultdict, deque, namedtuple
from datetime import date


def attempt(*actions):
    for action in actions:
        try:
            print(repr(action()))
        except Exception as error:
            print(type(error).__name__, error)


counts = Counter(a=3, b=-1, c=0)
print(+counts, -counts, counts | Counter(b=2), sorted(counts.elements()), Counter(), counts == Counter(a=3, b=-1), Counter('a') < Counter('ab'))
counts += Counter('bb')
del counts['absent']
print(counts, counts.copy(), Counter({'x': 'text', 'y': 1}), Counter('abbccc').most_common()[-1], json.dumps(counts))
lists = defaultdict(list, {'a': [1]})
print(lists.copy(), lists | {'b': 2}, lists.default_factory, copy.deepcopy(lists), isinstance(lists, dict), lists == {'a': [1]})
ordered = OrderedDict.fromkeys('abc', 0)
ordered.move_to_end('c', last=False)
print(ordered, OrderedDict(), list(reversed(ordered)), ordered.popitem(), copy.copy(ordered), ordered != OrderedDict(a=0, c=0))
queue = deque('abc')
queue.extendleft('xy')
queue.insert(-1, 'm')
queue.remove('a')
queue.rotate(-2)
queue += 'z'
del queue[0]
queue[0] = 'q'
print(queue, list(reversed(queue)), queue.index('z'), queue.count('z'), 'q' in queue, deque([1]) + deque([2]), deque([1, 2], 3) * 2)
print(deque([1]) == deque([1]), deque([1]) == [1], bool(deque()), copy.deepcopy(deque([[1]], 2)), deque(range(5), 0))
attempt(deque().pop, lambda: queue[9], lambda: queue[:1], lambda: [queue.append(1) for _ in queue], lambda: deque([], -1), lambda: {queue})
Row = namedtuple('Row', ['id', 'class', 'id'], rename=True)
Point = namedtuple('Point', 'x, y')


class Vector(Point):
    def norm(self):
        return abs(self.x) + abs(self.y)


print(Row(1, 2, 3), Vector(1, -2), Vector(1, -2).norm(), '%s/%s' % Point(1, 2), Point(1, 2) + (3,), copy.deepcopy(Point([1], 2)))
print(hash(Point(1, 2)) == hash((1, 2)), sorted([Point(2, 1), Point(1, 2)]), Point.__doc__, json.dumps(Point(1, 2)))
attempt(lambda: Point(1), lambda: Point(1, 2, 3), lambda: Point._make([1]), lambda: Point(1, 2)._replace(z=1), lambda: Point(1, 2).z)
attempt(lambda: namedtuple('T', 'a a'), lambda: namedtuple('T', 'if'), lambda: namedtuple('T', '_a'), lambda: defaultdict(1))
attempt(lambda: defaultdict()['a'], OrderedDict().popitem, lambda: ordered.move_to_end('z'))
chain = ChainMap({'a': 1}, {'a': 2, 'b': 3})
chain['c'] = 4
print(chain, dict(chain), chain.parents, len(chain.new_child()), UserDict(a=1), copy.deepcopy({date(2024, 1, 1): {1}}))
heap = [5, 1, 8, 3, 9, 2, 7]
heapq.heapify(heap)
heapq.heappush(heap, 0)
print(heapq.heappop(heap), heapq.heappushpop(heap, 4), heapq.heapreplace(heap, 6), heap)
print(heapq.nlargest(2, ['bb', 'a', 'cc', 'dd'], key=len), heapq.nsmallest(3, range(5000, 0, -1)))
print(list(heapq.merge([1, 4], [2, 3], [])), list(heapq.merge(['ccc', 'a'], ['bb'], key=len, reverse=True)))
marks = [10, 20, 20, 30]
bisect.insort(marks, 25)
print(marks, bisect.bisect_left(marks, 20), bisect.bisect(marks, 20), bisect.bisect_right(marks, 2, key=lambda mark: mark // 10))
attempt(lambda: heapq.heappop([]), lambda: bisect.bisect(marks, 1, -1))
