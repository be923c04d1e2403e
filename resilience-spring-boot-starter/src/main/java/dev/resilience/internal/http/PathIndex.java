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
 * Finds the patterns that match a path. A tree of their segments narrows the field, so that the cost does not grow with the
 * number of rules. The tree settles the plain matches, and Spring's own matcher decides whatever is in doubt.
 */
final class PathIndex {
    private static final PathContainer ROOT = PathContainer.parsePath("/");
    private static final Pattern LITERAL = Pattern.compile("[^*?{]+");
    private static final Pattern ANY = Pattern.compile("\\*|\\{\\w+}");

    /** What a pattern has beyond the segments that lead to its node. */
    private enum Rest {
        NOTHING,
        EVERYTHING,
        INTRICATE
    }

    private record Candidate(int number, PathPattern pattern, Rest rest) {}

    private final class Node {
        final Map<String, Node> literal =
                caseSensitive ? new HashMap<>() : new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        final List<Candidate> candidates = new ArrayList<>();

        @Nullable
        Node any;
    }

    private final boolean caseSensitive;
    private final Node root;

    /** A pattern's number is its place in this list. */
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
        Rest rest = Rest.NOTHING;
        for (int i = 0; i < segments.length && rest == Rest.NOTHING; i++) {
            if (LITERAL.matcher(segments[i]).matches()) {
                node = node.literal.computeIfAbsent(segments[i], absent -> new Node());
            } else if (ANY.matcher(segments[i]).matches()) {
                node.any = node.any == null ? new Node() : node.any;
                node = node.any;
            } else {
                rest = segments[i].equals("**") && i == segments.length - 1 ? Rest.EVERYTHING : Rest.INTRICATE;
            }
        }
        node.candidates.add(new Candidate(number, pattern, rest));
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

    /** The first {@code used} elements, separators among them, led here. It is {@code plain} if they surely match. */
    private static void walk(Node node, PathContainer path, int used, boolean plain, BitSet found) {
        List<PathContainer.Element> elements = path.elements();
        for (Candidate each : node.candidates) {
            boolean complete = each.rest == Rest.EVERYTHING || (each.rest == Rest.NOTHING && used == elements.size());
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
