package dev.resilience.web.rules;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.springframework.http.server.PathContainer;
import org.springframework.web.util.pattern.PathPattern;

/**
 * Finds the patterns that match a path. A tree of their leading literal segments narrows the field, so that the cost does
 * not grow with the number of rules. Spring's own matcher has the last word.
 */
final class PathIndex<T> {
    record Entry<T>(PathPattern pattern, T owner) {}

    private static final class Node {
        final Map<String, Node> children = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        final List<Integer> entries = new ArrayList<>();
    }

    private final Node root = new Node();
    private final List<Entry<T>> entries;

    /** An entry's number is its place in this list. */
    PathIndex(List<Entry<T>> entries) {
        this.entries = entries;
        for (int number = 0; number < entries.size(); number++) {
            Node node = root;
            for (String segment :
                    entries.get(number).pattern.getPatternString().substring(1).split("/", -1)) {
                if (segment.isEmpty() || segment.matches(".*[*?{].*")) {
                    break;
                }
                node = node.children.computeIfAbsent(segment, absent -> new Node());
            }
            node.entries.add(number);
        }
    }

    Entry<T> get(int number) {
        return entries.get(number);
    }

    BitSet matches(PathContainer path, Predicate<T> wanted) {
        BitSet found = new BitSet();
        List<PathContainer.Element> elements = path.elements();
        Node node = root;
        for (int at = 1; node != null; at += 2) {
            for (int number : node.entries) {
                Entry<T> entry = entries.get(number);
                if (wanted.test(entry.owner) && entry.pattern.matches(path)) {
                    found.set(number);
                }
            }
            node = at < elements.size() && elements.get(at) instanceof PathContainer.PathSegment segment
                    ? node.children.get(segment.valueToMatch())
                    : null;
        }
        return found;
    }
}
