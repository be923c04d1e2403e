package dev.resilience.internal.http;

import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.springframework.http.server.PathContainer;
import org.springframework.util.StringUtils;
import org.springframework.web.util.UriUtils;

/**
 * The forms that a path can take when something other than a controller normalizes it. Handlers and servers differ in
 * whether they merge slashes, resolve dot segments, drop a trailing slash, decode {@code %2F}, and treat a backslash as
 * a slash.
 */
public final class PathForms {
    private PathForms() {}

    /**
     * The path itself, and at most eight other forms. Behind a gateway, a path for which {@link #hasParentSegment} is
     * true can have more.
     */
    public static List<PathContainer> of(PathContainer path) {
        if (isPlain(path.value())) {
            return List.of(path);
        }
        Set<String> forms = new LinkedHashSet<>();
        List<String> asSpring = segments(path);
        List<String> asServer = splitAgain(asSpring);
        for (List<String> segments : asSpring.equals(asServer) ? List.of(asSpring) : List.of(asSpring, asServer)) {
            String merged = join(segments);
            for (String form : List.of(merged, StringUtils.trimTrailingCharacter(StringUtils.cleanPath(merged), '/'))) {
                forms.add(form);
                forms.add(form + "/");
            }
        }
        forms.remove(path.value());
        List<PathContainer> all = new ArrayList<>(List.of(path));
        forms.forEach(form -> all.add(PathContainer.parsePath(form)));
        return all;
    }

    /**
     * Whether any form of the path has a {@code ..} segment. The target of such a path is unknown, because a route may
     * remove or add a prefix before the back end resolves it.
     */
    static boolean hasParentSegment(PathContainer path) {
        return !isPlain(path.value()) && splitAgain(segments(path)).contains("..");
    }

    static boolean isPlain(String path) {
        return path.indexOf('%') < 0
                && path.indexOf(';') < 0
                && path.indexOf('\\') < 0
                && !path.contains("//")
                && !path.contains("/.")
                && !path.endsWith("/");
    }

    /** As Spring splits the path: each segment is decoded, and has no parameters. */
    private static List<String> segments(PathContainer path) {
        List<String> segments = new ArrayList<>();
        for (PathContainer.Element element : path.elements()) {
            if (element instanceof PathContainer.PathSegment segment) {
                segments.add(segment.valueToMatch());
            }
        }
        return segments;
    }

    /** As a server splits the path after a proxy has decoded it. */
    private static List<String> splitAgain(List<String> decoded) {
        List<String> segments = new ArrayList<>();
        for (String segment : decoded) {
            for (String part : segment.replace('\\', '/').split("/", -1)) {
                segments.add(part.split(";", 2)[0]);
            }
        }
        return segments;
    }

    private static String join(List<String> segments) {
        StringBuilder path = new StringBuilder();
        for (String segment : segments) {
            if (!segment.isEmpty()) {
                path.append('/').append(UriUtils.encode(segment, StandardCharsets.UTF_8));
            }
        }
        return path.toString();
    }
}
