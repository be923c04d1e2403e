package dev.resilience.internal.http;

import java.nio.charset.StandardCharsets;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.http.server.PathContainer;
import org.springframework.util.StringUtils;
import org.springframework.web.util.UriUtils;

/**
 * The paths that a request may stand for outside a controller. Handlers and servers differ in whether they merge
 * slashes, resolve dot segments, drop a last slash, and decode {@code %2F} or take a backslash for a slash.
 */
public final class PathReadings {
    private static final Pattern SEPARATOR = Pattern.compile("[/\\\\]");

    private PathReadings() {}

    /** The path itself, and at most eight others. Behind a gateway, {@code ..} has more: see {@link #climbs}. */
    public static List<PathContainer> of(PathContainer path) {
        if (isPlain(path.value())) {
            return List.of(path);
        }
        Set<String> readings = new LinkedHashSet<>();
        for (List<String> segments : List.of(segments(path), decodedSegments(path))) {
            String merged = join(segments);
            for (String reading :
                    List.of(merged, StringUtils.trimTrailingCharacter(StringUtils.cleanPath(merged), '/'))) {
                readings.add(reading);
                readings.add(reading + "/");
            }
        }
        readings.remove(path.value());
        return Stream.concat(Stream.of(path), readings.stream().map(PathContainer::parsePath))
                .toList();
    }

    /**
     * Whether the path has a {@code ..} segment in any reading. Where that leads cannot be known, because a route may
     * remove or add a prefix before the back end resolves it.
     */
    static boolean climbs(PathContainer path) {
        return !isPlain(path.value()) && decodedSegments(path).contains("..");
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
        return path.elements().stream()
                .filter(PathContainer.PathSegment.class::isInstance)
                .map(segment -> ((PathContainer.PathSegment) segment).valueToMatch())
                .toList();
    }

    /** As a server splits the path after a proxy has decoded it. */
    private static List<String> decodedSegments(PathContainer path) {
        return segments(path).stream()
                .flatMap(SEPARATOR::splitAsStream)
                .map(segment -> segment.split(";", 2)[0])
                .toList();
    }

    private static String join(List<String> segments) {
        return segments.stream()
                .filter(segment -> !segment.isEmpty())
                .map(segment -> "/" + UriUtils.encode(segment, StandardCharsets.UTF_8))
                .collect(Collectors.joining());
    }
}
