package dev.resilience.web.rules;

import dev.resilience.aop.Catalog;
import dev.resilience.config.SettingsTree;
import dev.resilience.core.Kind;
import dev.resilience.core.settings.Names;
import dev.resilience.core.settings.Stated;
import dev.resilience.web.CallerResolver;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.springframework.beans.factory.ListableBeanFactory;

/** Takes {@code resilience.http} and {@code resilience.tenants} apart into what each settings record binds. */
public final class Sections {
    private static final Pattern NAMED = Pattern.compile("(?i)(rules|canaries)(\\..*)?");

    /** YAML reads the item {@code - ip: 192.0.2.7} as a map. */
    private static final Pattern MAP_ITEM = Pattern.compile("(?i)(.*\\b(?:deny|allow|include))\\.\\d+\\.(\\w+)");

    private Sections() {}

    /** All under {@code resilience.http}, with each list as one value. */
    public static Map<String, Stated> http(SettingsTree tree) {
        Map<String, Stated> all = new LinkedHashMap<>();
        tree.claim("http").forEach((key, value) -> {
            Matcher item = MAP_ITEM.matcher(key);
            all.merge(
                    item.matches() ? item.group(1) : key,
                    item.matches() ? new Stated(item.group(2) + ":" + value.text(), value.origin()) : value,
                    (first, next) -> new Stated(first.text() + "," + next.text(), first.origin()));
        });
        return all;
    }

    /** All under {@code resilience.http} but the rules and canaries. */
    public static Map<String, Stated> flat(SettingsTree tree) {
        Map<String, Stated> flat = http(tree);
        flat.keySet().removeIf(key -> NAMED.matcher(key).matches());
        return flat;
    }

    static Map<String, Map<String, Stated>> named(SettingsTree tree, String group) {
        Map<String, Stated> own = new LinkedHashMap<>();
        http(tree).forEach((key, value) -> {
            Matcher named = NAMED.matcher(key);
            if (named.matches()
                    && Names.same(named.group(1), group)
                    && !(named.group(2) == null && value.text().isBlank())) {
                own.put(named.group(2) == null ? "" : named.group(2).substring(1), value);
            }
        });
        return split(tree, "http." + group, own, "<name>.path");
    }

    /** Every setting here is one word, so in an environment variable all before the last word is the name. */
    static Map<String, Map<String, Stated>> split(
            SettingsTree tree, String prefix, Map<String, Stated> stated, String example) {
        Map<String, String> spellings = new HashMap<>();
        Map<String, Map<String, Stated>> entries = new LinkedHashMap<>();
        stated.forEach((key, value) -> {
            int dot = key.lastIndexOf('.');
            if (dot < 0) {
                tree.report(List.of("resilience." + prefix + (key.isEmpty() ? "" : ".") + key + " (" + value.origin()
                        + "): a value needs an entry and a setting: resilience." + prefix + "." + example + "."));
            } else {
                String name = key.substring(0, dot).replace('.', '-');
                entries.computeIfAbsent(
                                spellings.computeIfAbsent(Names.squash(name), absent -> name),
                                absent -> new LinkedHashMap<>())
                        .put(key.substring(dot + 1).toLowerCase(Locale.ROOT), value);
            }
        });
        return entries;
    }

    /** Notes the limits that a rule names. Even a faulty rule uses them, or the report would call them unused as well. */
    static Words useLimits(Catalog catalog, String rule, Map<String, Stated> stated) {
        Stated named = stated.get("limits");
        Words limits = Words.valueOf(named == null ? "" : named.text());
        limits.forEach(limit -> catalog.use(Kind.RATE_LIMIT, limit, Catalog.RULE + rule, Map.of()));
        return limits;
    }

    static void useTimeout(Catalog catalog, String rule, Map<String, Stated> stated) {
        Stated timeout = stated.get("timeout");
        if (timeout != null) {
            catalog.use(Kind.TIMEOUT, HttpRule.guardName(rule), Catalog.RULE + rule, Map.of("duration", timeout));
        }
    }

    /** Takes the tenants, and the guards that rules name, in an application that lacks Spring Web. */
    public static void claimUnserved(SettingsTree tree, Catalog catalog) {
        tree.claim("tenants");
        named(tree, "rules").forEach((rule, stated) -> {
            useLimits(catalog, rule, stated);
            useTimeout(catalog, rule, stated);
        });
    }

    public static boolean hasResolver(ListableBeanFactory beans) {
        return beans.getBeanNamesForType(CallerResolver.class, true, false).length > 0;
    }
}
