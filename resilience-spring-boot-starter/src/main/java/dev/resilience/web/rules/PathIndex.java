package dev.resilience.web.rules;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.springframework.http.server.PathContainer;
import org.springframework.web.util.pattern.PathPattern;

/**
 * Finds the patterns that match a path. A tree of their leading literal segments narrows the field, so that the cost does
 * not grow with the number of rules. It settles a literal prefix with {@code /**}, and Spring's matcher decides the rest.
 */
final class PathIndex<T> {
    record Entry<T>(PathPattern pattern, T owner) {}

    private static final PathContainer ROOT = PathContainer.parsePath("/");

    private record Candidate<T>(int number, Entry<T> entry, boolean settled) {}

    private final class Node {
        final Map<String, Node> children =
                caseSensitive ? new HashMap<>() : new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        final List<Candidate<T>> candidates = new ArrayList<>();
    }

    private final boolean caseSensitive;
    private final Node root;
    private final List<Entry<T>> entries;

    /** An entry's number is its place in this list. */
    PathIndex(List<Entry<T>> entries, boolean caseSensitive) {
        this.entries = entries;
        this.caseSensitive = caseSensitive;
        root = new Node();
        for (int number = 0; number < entries.size(); number++) {
            Node node = root;
            String pattern = entries.get(number).pattern.getPatternString();
            for (String segment : pattern.substring(1).split("/", -1)) {
                if (segment.isEmpty() || segment.matches(".*[*?{].*")) {
                    break;
                }
                node = node.children.computeIfAbsent(segment, absent -> new Node());
            }
            node.candidates.add(new Candidate<>(
                    number, entries.get(number), caseSensitive && pattern.matches("(/[^/*?{]+)*/\\*\\*")));
        }
    }

    Entry<T> get(int number) {
        return entries.get(number);
    }

    BitSet matches(PathContainer requested, Predicate<T> wanted) {
        // A controller with no path also answers the bare context path.
        PathContainer path = requested.value().isEmpty() ? ROOT : requested;
        BitSet found = new BitSet();
        List<PathContainer.Element> elements = path.elements();
        Node node = root;
        for (int at = 1; node != null; at += 2) {
            for (Candidate<T> each : node.candidates) {
                if (wanted.test(each.entry.owner) && (each.settled || each.entry.pattern.matches(path))) {
                    found.set(each.number);
                }
            }
            node = at < elements.size() && elements.get(at) instanceof PathContainer.PathSegment segment
                    ? node.children.get(segment.valueToMatch())
                    : null;
        }
        return found;
    }
}
