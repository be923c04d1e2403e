package dev.resilience.internal.http;

import dev.resilience.core.Priority;
import dev.resilience.core.spi.settings.Checks;
import dev.resilience.core.spi.settings.Names;
import dev.resilience.core.spi.settings.Setting;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * The settings of {@code resilience.http.rules.<name>}.
 *
 * <p>The application's own {@code PathPatternParser} matches the paths, without the context path or the servlet path. A
 * request for a servlet other than Spring MVC's also matches with that servlet's mapping. A request that no controller
 * matches exactly is subject to the rules of all its {@link PathForms}, and must be excluded in each of them.
 * Exclusions are case-sensitive, and do not affect other rules.
 *
 * <p>If a filter changes the method or the path, the request also gets the limits, priority and canaries of the new
 * method and path, but keeps its timeout. In a rule, {@code per: route} counts by the path of the most specific
 * matching rule, because no controller has been chosen yet. The level switch applies to features, and not to rules.
 *
 * @param path the patterns that it applies to, as a controller would state them
 * @param exclude the patterns that it leaves out
 * @param methods the HTTP methods that it applies to; by default all. GET includes HEAD
 * @param limits the names of its rate limits
 * @param priority its rank under overload
 * @param timeout the time until its reply must begin
 */
public record RuleSettings(
        @Setting(required = "/api/**") PathPatterns path,
        ExcludedPaths exclude,
        StringList methods,
        StringList limits,
        @Nullable Priority priority,
        @Nullable Duration timeout) {
    static final List<String> METHODS =
            List.of("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS", "TRACE", "QUERY");

    public RuleSettings {
        methods = StringList.valueOf(methods.toString().toUpperCase(Locale.ROOT));
        Checks checks = new Checks()
                .positive("timeout", timeout)
                .that(!exclude.all().containsAll(path.all()), "this rule excludes all of its paths. Narrow exclude.")
                .that(
                        !limits.all().isEmpty() || priority != null || timeout != null,
                        "this rule does nothing. Give it limits, a priority or a timeout.");
        methods.forEach(method -> checks.that(
                METHODS.contains(method),
                "\"" + method + "\" is not an HTTP method." + Names.suggest(method, METHODS)));
        checks.done();
    }

    /** Spring answers HEAD with the GET handler. */
    boolean covers(String method) {
        return methods.all().isEmpty()
                || methods.all().contains(method)
                || (method.equals("HEAD") && methods.all().contains("GET"));
    }
}
