package dev.resilience.changes;

import dev.resilience.aop.Catalog;
import dev.resilience.config.SettingsTree;
import dev.resilience.core.Event;
import dev.resilience.core.internal.Tunable;
import dev.resilience.core.settings.Names;
import dev.resilience.core.settings.SettingsException;
import dev.resilience.core.settings.Stated;
import dev.resilience.web.rules.Sections;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.springframework.context.ApplicationEvent;
import org.springframework.context.event.SmartApplicationListener;
import org.springframework.core.env.ConfigurableEnvironment;

/** Reads the settings again when Spring Cloud has refreshed the environment, and applies them all or not at all. */
final class Refresh implements SmartApplicationListener {
    private final Catalog catalog;
    private final Changes changes;
    private final ConfigurableEnvironment environment;
    private final Owners owners;
    private SettingsTree applied;

    Refresh(Catalog catalog, Changes changes, SettingsTree tree, ConfigurableEnvironment environment) {
        this.catalog = catalog;
        this.changes = changes;
        this.environment = environment;
        this.owners = new Owners(catalog.registry(), List.of());
        this.applied = tree;
    }

    @Override
    public boolean supportsEventType(Class<? extends ApplicationEvent> type) {
        return type.getName().equals("org.springframework.cloud.context.environment.EnvironmentChangeEvent");
    }

    /** It throws nothing, which would keep the refresh from the rest of the application. */
    @Override
    public synchronized void onApplicationEvent(ApplicationEvent event) {
        try {
            SettingsTree fresh = new SettingsTree(environment);
            if (!fresh.mistakes().isEmpty()) {
                throw new SettingsException(fresh.mistakes());
            }
            Map<Tunable<?>, Map<String, Stated>> stated = new LinkedHashMap<>();
            List<String> left = new ArrayList<>();
            Map<String, Stated> after = flat(fresh);
            Map<String, Stated> before = flat(applied);
            Stream.concat(before.keySet().stream(), after.keySet().stream())
                    .distinct()
                    .filter(key -> !Objects.equals(Owners.text(before.get(key)), Owners.text(after.get(key))))
                    .forEach(key -> owners.find(key)
                            .filter(address -> address.owner().longestChange() == null)
                            .ifPresentOrElse(
                                    address -> stated.computeIfAbsent(
                                                    address.owner(), owner -> new LinkedHashMap<>(owner.stated()))
                                            .compute(address.setting(), (setting, old) -> after.get(key)),
                                    () -> left.add(key)));
            changes.restate(stated);
            applied = fresh;
            catalog.refreshed(fresh);
            if (!left.isEmpty()) {
                announce("done, but for what is unknown or needs a restart: " + left);
            }
        } catch (IllegalArgumentException e) {
            announce("refused, and the old settings hold: " + e.getMessage());
        }
    }

    /** Every stated setting by its full key, with each guard's defaults, annotations and entry already merged. */
    private Map<String, Stated> flat(SettingsTree tree) {
        Map<String, Stated> flat = new TreeMap<>(Comparator.comparing(Names::squash));
        flat.putAll(tree.sectionProperties());
        // Lists under http have a spelling of their own, and are read as at start-up.
        flat.keySet().removeIf(key -> key.startsWith("http."));
        Sections.http(tree).forEach((key, value) -> flat.put("http." + key, value));
        tree.entries()
                .values()
                .forEach(entry -> entry.settings().forEach((name, value) -> flat.put(entry.key() + "." + name, value)));
        catalog.statedUnder(tree)
                .forEach((guard, stated) -> stated.forEach((name, value) -> flat.put(guard.key() + "." + name, value)));
        return flat;
    }

    private void announce(String detail) {
        catalog.registry().engine().publish(Event.Type.STATE_CHANGED, "refresh", detail, null);
    }
}
