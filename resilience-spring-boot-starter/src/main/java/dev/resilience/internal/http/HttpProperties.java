package dev.resilience.internal.http;

import dev.resilience.core.Kind;
import dev.resilience.core.spi.GuardKind;
import dev.resilience.core.spi.settings.Names;
import dev.resilience.core.spi.settings.SettingValue;
import dev.resilience.internal.methods.GuardCompiler;
import dev.resilience.internal.settings.SettingsTree;
import dev.resilience.web.CallerResolver;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.springframework.beans.factory.ListableBeanFactory;

/** Splits {@code resilience.http} and {@code resilience.tenants} into the values for each settings record. */
public final class HttpProperties {
    private static final Pattern NAMED = Pattern.compile("(?i)(rules|canaries)(\\..*)?");

    /** YAML reads the item {@code - ip: 192.0.2.7} as a map. */
    private static final Pattern MAP_ITEM = Pattern.compile("(?i)(.*\\b(?:deny|allow|include))\\.\\d+\\.(\\w+)");

    private HttpProperties() {}

    /** All values under {@code resilience.http}, with each list joined into one value. */
    public static Map<String, SettingValue> http(SettingsTree tree) {
        Map<String, SettingValue> all = new LinkedHashMap<>();
        tree.claim("http").forEach((key, value) -> {
            Matcher item = MAP_ITEM.matcher(key);
            all.merge(
                    item.matches() ? item.group(1) : key,
                    item.matches() ? new SettingValue(item.group(2) + ":" + value.text(), value.origin()) : value,
                    (first, next) -> new SettingValue(first.text() + "," + next.text(), first.origin()));
        });
        return all;
    }

    /** All values under {@code resilience.http} except the rules and canaries. */
    public static Map<String, SettingValue> flat(SettingsTree tree) {
        Map<String, SettingValue> flat = http(tree);
        flat.keySet().removeIf(key -> NAMED.matcher(key).matches());
        return flat;
    }

    public static Map<String, Map<String, SettingValue>> named(SettingsTree tree, String group) {
        Map<String, SettingValue> own = new LinkedHashMap<>();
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

    /**
     * Groups values by the name of their entry. Every setting here is one word, so in an environment variable
     * everything before the last word is the name.
     */
    static Map<String, Map<String, SettingValue>> split(
            SettingsTree tree, String prefix, Map<String, SettingValue> stated, String example) {
        Map<String, String> spellings = new HashMap<>();
        Map<String, Map<String, SettingValue>> entries = new LinkedHashMap<>();
        stated.forEach((key, value) -> {
            int dot = key.lastIndexOf('.');
            if (dot < 0) {
                tree.report("resilience." + prefix + (key.isEmpty() ? "" : ".") + key + " (" + value.origin()
                        + "): a value needs an entry and a setting: resilience." + prefix + "." + example + ".");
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

    /**
     * Registers the limits that a rule names. This is done even for an invalid rule, or they would also be reported as
     * unused.
     */
    static StringList useLimits(GuardCompiler compiler, String rule, Map<String, SettingValue> stated) {
        SettingValue named = stated.get("limits");
        StringList limits = StringList.valueOf(named == null ? "" : named.text());
        limits.forEach(
                limit -> compiler.use(GuardKind.of(Kind.RATE_LIMIT), limit, GuardCompiler.RULE + rule, Map.of()));
        return limits;
    }

    static void useTimeout(GuardCompiler compiler, String rule, Map<String, SettingValue> stated) {
        SettingValue timeout = stated.get("timeout");
        if (timeout != null) {
            compiler.use(
                    GuardKind.of(Kind.TIMEOUT),
                    HttpRule.guardName(rule),
                    GuardCompiler.RULE + rule,
                    Map.of("duration", timeout));
        }
    }

    /** In an application without Spring Web, marks the tenants and the guards that rules name as used. */
    public static void claimUnserved(SettingsTree tree, GuardCompiler compiler) {
        tree.claim("tenants");
        named(tree, "rules").forEach((rule, stated) -> {
            useLimits(compiler, rule, stated);
            useTimeout(compiler, rule, stated);
        });
    }

    public static boolean hasResolver(ListableBeanFactory beans) {
        return beans.getBeanNamesForType(CallerResolver.class, true, false).length > 0;
    }
}
