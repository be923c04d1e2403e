package dev.resilience.internal.http;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.http.server.PathContainer;
import org.springframework.web.util.pattern.PathPattern;

/**
 * Finds the patterns that match a path. A trie of their segments selects the candidates, so that the cost does not grow
 * with the number of rules. The trie decides simple matches, and Spring's own matcher decides all others.
 */
final class PathIndex {
    private static final PathContainer ROOT = PathContainer.parsePath("/");
    private static final Pattern LITERAL = Pattern.compile("[^*?{]+");
    private static final Pattern ANY = Pattern.compile("\\*|\\{\\w+}");

    /** What a pattern has beyond the segments that lead to its node. */
    private enum Remainder {
        NOTHING,
        EVERYTHING,
        COMPLEX
    }

    private record Candidate(int number, PathPattern pattern, Remainder remainder) {}

    private final class Node {
        final Map<String, Node> literal =
                caseSensitive ? new HashMap<>() : new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        final List<Candidate> candidates = new ArrayList<>();

        @Nullable
        Node any;
    }

    private final boolean caseSensitive;
    private final Node root;

    /** A pattern's number is its index in this list. */
    PathIndex(List<PathPattern> patterns, boolean caseSensitive) {
        this.caseSensitive = caseSensitive;
        root = new Node();
        for (int number = 0; number < patterns.size(); number++) {
            add(number, patterns.get(number));
        }
    }

    private void add(int number, PathPattern pattern) {
        String[] segments = pattern.getPatternString().substring(1).split("/", -1);
        Node node = root;
        Remainder remainder = Remainder.NOTHING;
        for (int i = 0; i < segments.length && remainder == Remainder.NOTHING; i++) {
            if (LITERAL.matcher(segments[i]).matches()) {
                node = node.literal.computeIfAbsent(segments[i], absent -> new Node());
            } else if (ANY.matcher(segments[i]).matches()) {
                node.any = node.any == null ? new Node() : node.any;
                node = node.any;
            } else {
                remainder =
                        segments[i].equals("**") && i == segments.length - 1 ? Remainder.EVERYTHING : Remainder.COMPLEX;
            }
        }
        node.candidates.add(new Candidate(number, pattern, remainder));
    }

    BitSet matches(PathContainer path) {
        BitSet found = new BitSet();
        // A controller with no path also answers the bare context path.
        walk(
                root,
                path.value().isEmpty() ? ROOT : path,
                0,
                caseSensitive && path.value().startsWith("/"),
                found);
        return found;
    }

    /**
     * The first {@code used} path elements, including separators, led to this node. {@code plain} is true if they are
     * certain to match.
     */
    private static void walk(Node node, PathContainer path, int used, boolean plain, BitSet found) {
        List<PathContainer.Element> elements = path.elements();
        for (Candidate each : node.candidates) {
            boolean complete = each.remainder == Remainder.EVERYTHING
                    || (each.remainder == Remainder.NOTHING && used == elements.size());
            if ((plain && complete) || each.pattern.matches(path)) {
                found.set(each.number);
            }
        }
        String next = used + 1 < elements.size() && elements.get(used + 1) instanceof PathContainer.PathSegment segment
                ? segment.valueToMatch()
                : "";
        Node literal = node.literal.get(next);
        if (literal != null) {
            walk(literal, path, used + 2, plain, found);
        }
        if (node.any != null && used < elements.size()) {
            walk(node.any, path, used + 2, plain && !next.isEmpty(), found);
        }
    }
}
