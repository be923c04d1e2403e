package dev.resilience.internal.methods;

import dev.resilience.core.spi.Engine;
import dev.resilience.core.spi.Keys;
import dev.resilience.core.spi.NamedGuard;
import dev.resilience.core.spi.settings.Per;
import dev.resilience.internal.settings.SettingsTree;
import java.util.Objects;

/** Checks the {@code per} of standalone guards at start-up. Otherwise it is checked only when code asks for one. */
public final class StandaloneKeyCheck implements GuardCompiler.Client {
    private final Engine engine;
    private final SettingsTree tree;

    public StandaloneKeyCheck(Engine engine, SettingsTree tree) {
        this.engine = engine;
        this.tree = tree;
    }

    @Override
    public void bind() {
        engine.guards().filter(guard -> guard.settings().standalone()).forEach(this::check);
    }

    private void check(NamedGuard<?> guard) {
        Per per = guard.settings().per();
        if (per == null) {
            return;
        }
        try {
            Keys.checkKnown(per, engine.host());
        } catch (IllegalArgumentException e) {
            String origin = Objects.requireNonNull(guard.stated().get("per")).origin();
            tree.report(guard.key() + " (" + origin + "): " + e.getMessage());
        }
    }
}
