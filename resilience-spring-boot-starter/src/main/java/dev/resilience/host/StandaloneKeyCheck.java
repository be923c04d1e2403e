package dev.resilience.host;

import dev.resilience.aop.Catalog;
import dev.resilience.config.SettingsTree;
import dev.resilience.core.internal.Keys;
import dev.resilience.core.internal.NamedPolicy;
import dev.resilience.core.internal.Registry;
import dev.resilience.core.settings.Per;
import dev.resilience.core.settings.Stated;
import dev.resilience.core.settings.Values;
import java.util.List;

/** Checks the {@code per} of standalone guards at start-up. Otherwise it is checked only when code asks for one. */
public final class StandaloneKeyCheck implements Catalog.Client {
    private final Registry registry;
    private final SettingsTree tree;

    public StandaloneKeyCheck(Registry registry, SettingsTree tree) {
        this.registry = registry;
        this.tree = tree;
    }

    @Override
    public void bind() {
        registry.policies().filter(guard -> guard.settings().standalone()).forEach(this::check);
    }

    private void check(NamedPolicy<?> guard) {
        Stated per = guard.stated().get("per");
        if (per == null) {
            return;
        }
        try {
            Keys.checkKnown(
                    (Per) Values.parse(Per.class, per.text()), registry.engine().host());
        } catch (IllegalArgumentException e) {
            tree.report(List.of(guard.key() + " (" + per.origin() + "): " + e.getMessage()));
        }
    }
}
