package dev.resilience.internal.changes;

import dev.resilience.changes.Version;
import dev.resilience.core.Event;
import dev.resilience.core.spi.settings.LiveSettings;
import dev.resilience.core.spi.settings.Names;
import dev.resilience.core.spi.settings.SettingValue;
import dev.resilience.core.spi.settings.SettingsException;
import dev.resilience.internal.http.HttpProperties;
import dev.resilience.internal.methods.GuardCompiler;
import dev.resilience.internal.settings.SettingsTree;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.springframework.context.ApplicationEvent;
import org.springframework.context.event.SmartApplicationListener;
import org.springframework.core.env.ConfigurableEnvironment;

/**
 * Reads the settings again when Spring Cloud has refreshed the environment, and applies them all or not at all.
 *
 * <p>An unused entry, or a setting that needs a restart, is logged and left out, and the rest is applied. A refresh is
 * a local version in the history, and only another refresh undoes it. The bound on created rules does not apply to it.
 */
final class RefreshListener implements SmartApplicationListener {
    private final GuardCompiler compiler;
    private final ChangeService changes;
    private final ConfigurableEnvironment environment;

    private SettingsTree applied;

    RefreshListener(
            GuardCompiler compiler, ChangeService changes, SettingsTree tree, ConfigurableEnvironment environment) {
        this.compiler = compiler;
        this.changes = changes;
        this.environment = environment;

        this.applied = tree;
    }

    @Override
    public boolean supportsEventType(Class<? extends ApplicationEvent> type) {
        return type.getName().equals("org.springframework.cloud.context.environment.EnvironmentChangeEvent");
    }

    /** It never throws, because an exception would keep the refresh from reaching the other listeners. */
    @Override
    public synchronized void onApplicationEvent(ApplicationEvent event) {
        try {
            SettingsTree fresh = new SettingsTree(environment);
            if (!fresh.mistakes().isEmpty()) {
                throw new SettingsException(fresh.mistakes());
            }
            RuleCatalog catalog = changes.catalog();
            KeyResolver resolver = new KeyResolver(catalog, List.of());
            Map<LiveSettings<?>, Map<String, SettingValue>> stated = new LinkedHashMap<>();
            List<String> notApplied = new ArrayList<>();
            Map<String, SettingValue> after = flattened(fresh);
            List<String> changed = ChangeApplier.differences("", flattened(applied), after).stream()
                    .map(Version.Edit::key)
                    .toList();
            changed.stream()
                    .filter(key -> catalog.managed(key).isEmpty())
                    .forEach(key -> resolver.find(key)
                            .filter(address -> address.owner().longestChange() == null)
                            .ifPresentOrElse(
                                    address -> stated.computeIfAbsent(
                                                    address.owner(), owner -> new LinkedHashMap<>(owner.stated()))
                                            .compute(address.setting(), (setting, old) -> after.get(key)),
                                    () -> notApplied.add(key)));
            changes.restate(stated, fresh);
            // An entry that nothing uses creates nothing.
            changed.stream()
                    .filter(key ->
                            fresh.entries().values().stream().anyMatch(entry -> key.startsWith(entry.key() + ".")))
                    .filter(key -> catalog.managed(key)
                            .filter(each -> catalog.live(each) == null)
                            .isPresent())
                    .forEach(notApplied::add);
            applied = fresh;
            compiler.refreshed(fresh);
            if (!notApplied.isEmpty()) {
                announce("done, except for these settings, which are unknown or need a restart: " + notApplied);
            }
        } catch (IllegalArgumentException e) {
            announce("refused, and the old settings still apply: " + e.getMessage());
        }
    }

    /** Every stated setting by its full key, with each guard's defaults, annotations and entry already merged. */
    private Map<String, SettingValue> flattened(SettingsTree tree) {
        Map<String, SettingValue> flattened = new TreeMap<>(Comparator.comparing(Names::squash));
        flattened.putAll(tree.sectionProperties());
        // Lists under http have their own syntax, and are read as at start-up.
        flattened.keySet().removeIf(key -> key.startsWith("http."));
        HttpProperties.http(tree).forEach((key, value) -> flattened.put("http." + key, value));
        tree.entries()
                .values()
                .forEach(entry ->
                        entry.settings().forEach((name, value) -> flattened.put(entry.key() + "." + name, value)));
        compiler.inventory()
                .statedUnder(tree)
                .forEach((guard, stated) ->
                        stated.forEach((name, value) -> flattened.put(guard.key() + "." + name, value)));
        return flattened;
    }

    private void announce(String detail) {
        compiler.engine().publish(Event.Type.STATE_CHANGED, "refresh", detail, null);
    }
}
