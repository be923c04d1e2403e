package dev.resilience.core.internal.degradation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.resilience.core.spi.CallSite.ResultWrappers;
import java.util.AbstractList;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Hashtable;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.LinkedList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.PriorityQueue;
import java.util.Properties;
import java.util.Set;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.Stack;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.Vector;
import java.util.WeakHashMap;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CopyOnWriteArraySet;
import java.util.concurrent.LinkedBlockingDeque;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.LinkedTransferQueue;
import java.util.concurrent.PriorityBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

@SuppressWarnings({"JdkObsolete", "unchecked", "serial"})
class ContainerCopierTest {
    private static final Comparator<String> REVERSED = Comparator.reverseOrder();

    private final ContainerCopier copier = new ContainerCopier(ResultWrappers.NONE);

    static final class Page<T> extends ArrayList<T> {
        int total;
    }

    private <T> T copy(T value) {
        return (T) copier.copy(value);
    }

    static Stream<Collection<String>> collections() {
        return Stream.of(
                new ArrayList<>(),
                new LinkedList<>(),
                new Vector<>(),
                new Stack<>(),
                new ArrayDeque<>(),
                new HashSet<>(),
                new LinkedHashSet<>(),
                new TreeSet<>(REVERSED),
                new PriorityQueue<>(REVERSED),
                new PriorityBlockingQueue<>(5, REVERSED),
                new ArrayBlockingQueue<>(5),
                new LinkedBlockingQueue<>(),
                new LinkedBlockingDeque<>(),
                new LinkedTransferQueue<>(),
                new ConcurrentLinkedQueue<>(),
                new ConcurrentLinkedDeque<>(),
                new ConcurrentSkipListSet<>(REVERSED),
                new CopyOnWriteArrayList<>(),
                new CopyOnWriteArraySet<>(),
                ConcurrentHashMap.newKeySet(),
                Collections.synchronizedList(new ArrayList<>()),
                Collections.synchronizedNavigableSet(new TreeSet<>(REVERSED)),
                new Page<>());
    }

    @ParameterizedTest
    @MethodSource("collections")
    void aCollectionKeepsItsTypeAndOrder(Collection<String> original) {
        original.addAll(List.of("b", "c", "a"));
        Collection<String> copy = copy(original);
        assertThat(copy).hasSameClassAs(original).containsExactlyElementsOf(original);
        copy.add("d");
        assertThat(original).hasSize(3);
        original.add("d");
        assertThat(copy).containsExactlyElementsOf(original);
    }

    static Stream<Map<?, ?>> maps() {
        return Stream.of(
                new HashMap<>(),
                new LinkedHashMap<>(),
                new LinkedHashMap<>(16, 0.75f, true),
                new TreeMap<>(REVERSED),
                new Hashtable<>(),
                new Properties(),
                new WeakHashMap<>(),
                new IdentityHashMap<>(),
                new ConcurrentHashMap<>(),
                new ConcurrentSkipListMap<>(REVERSED),
                Collections.synchronizedMap(new LinkedHashMap<>()));
    }

    @ParameterizedTest
    @MethodSource("maps")
    void aMapKeepsItsTypeAndOrderAndGetsListsOfItsOwn(Map<String, List<String>> original) {
        Stream.of("b", "c", "a").forEach(key -> original.put(key, new ArrayList<>(List.of(key))));
        Map<String, List<String>> copy = copy(original);
        assertThat(copy).hasSameClassAs(original);
        assertThat(copy.keySet()).containsExactlyElementsOf(original.keySet());
        copy.get("a").add("coupon");
        copy.remove("b");
        assertThat(original.get("a")).containsExactly("a");
        assertThat(original).hasSize(3);
    }

    @Test
    void enumCollectionsAreCopiedEvenWhenEmpty() {
        EnumSet<TimeUnit> set = EnumSet.noneOf(TimeUnit.class);
        EnumMap<TimeUnit, String> map = new EnumMap<>(TimeUnit.class);
        copy(set).add(TimeUnit.DAYS);
        copy(map).put(TimeUnit.DAYS, "d");
        assertThat(set).isEmpty();
        assertThat(map).isEmpty();
    }

    @Test
    void aViewIsCutOffFromWhatItShows() {
        TreeMap<String, String> map = new TreeMap<>(Map.of("a", "1", "b", "2"));
        List<String> list = new ArrayList<>(List.of("a", "b"));
        SortedSet<String> keys = copy(map.descendingKeySet());
        SortedMap<String, String> head = copy(map.headMap("b"));
        Collection<String> values = copy(map.values());
        List<String> part = copy(list.subList(0, 1));
        List<String> readOnly = copy(Collections.unmodifiableList(list));
        map.clear();
        list.clear();
        assertThat(keys).containsExactly("b", "a");
        assertThat(head).containsOnlyKeys("a");
        assertThat(values).containsExactly("1", "2");
        assertThat(part).containsExactly("a");
        assertThat(readOnly).containsExactly("a", "b").isUnmodifiable();
    }

    @Test
    void arraysAndTheirListsAreCopied() {
        int[][] numbers = {{1}};
        List<String> fixed = Arrays.asList("a");
        copy(numbers)[0][0] = 2;
        copy(fixed).set(0, "b");
        assertThat(numbers[0]).containsExactly(1);
        assertThat(fixed).containsExactly("a");
    }

    @Test
    void anImmutableContainerStaysSoAndGetsListsOfItsOwn() {
        List<String> inner = new ArrayList<>();
        Optional<Map<String, Set<List<String>>>> copy = copy(Optional.of(Map.of("k", Set.of(inner))));
        assertThat(copy.orElseThrow()).isUnmodifiable();
        copy.orElseThrow().get("k").iterator().next().add("coupon");
        assertThat(inner).isEmpty();
    }

    @Test
    void aSubclassKeepsItsFieldsAndOtherObjectsAreShared() {
        Page<StringBuilder> page = new Page<>();
        page.total = 7;
        page.add(new StringBuilder());
        assertThat(copy(page).total).isEqualTo(7);
        assertThat(copy(page).get(0)).isSameAs(page.get(0));
    }

    @Test
    void aLazyCollectionIsNeverRead() {
        List<String> lazy = new AbstractList<>() {
            @Override
            public String get(int index) {
                throw new AssertionError();
            }

            @Override
            public int size() {
                throw new AssertionError();
            }
        };
        assertThat(copy(lazy) == lazy).isTrue();
        assertThat(SizeEstimator.bytesOf(lazy)).isPositive();
    }

    @Test
    void aListThatHoldsItselfIsRefused() {
        List<Object> loop = new ArrayList<>();
        loop.add(List.of(loop, loop));
        assertThatThrownBy(() -> copy(loop)).isInstanceOf(IllegalArgumentException.class);
    }
}
