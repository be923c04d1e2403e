package dev.resilience.internal.methods;

import dev.resilience.core.spi.Engine;
import dev.resilience.core.spi.NamedGuard;
import dev.resilience.core.spi.settings.SettingValue;
import dev.resilience.core.spi.settings.SettingsException;
import dev.resilience.internal.settings.SettingsTree;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;

/** Compiles a method's declarations into its plan. A mistake goes to the start-up report, and the check goes on. */
record MethodPlanner(SettingsTree tree, Engine engine, ConfigurableListableBeanFactory beans) {
    void plan(GuardedMethod method, Function<Declaration, Map<String, SettingValue>> settings) {
        List<BoundGuard> guards = new ArrayList<>();
        for (Declaration declaration : method.declarations) {
            Map<String, SettingValue> stated = settings.apply(declaration);
            MethodSite site = new MethodSite(
                    method, declaration, beans, mistake -> tree.report(List.of(method + ": " + mistake)));
            Optional<NamedGuard<?>> policy = engine.find(declaration.kind(), declaration.name());
            if (policy.isEmpty()
                    || !attempt(
                            () -> guards.add(
                                    new BoundGuard(declaration, policy.get().bind(stated, site))),
                            method + ": ")) {
                site.checkAnyway(stated);
            }
        }
        for (BoundGuard guard : guards) {
            Stream.concat(
                            engine.mistakesIn(guard.settings()).stream(),
                            IneffectiveSettings.in(guard, settings.apply(guard.declaration()), guards, tree).stream())
                    .forEach(mistake -> tree.report(List.of(method + ": " + mistake)));
        }
        if (tree.mistakes().isEmpty()) {
            method.use(engine, guards);
        }
    }

    /** Whether the step had no mistake. */
    boolean attempt(Runnable step, String where) {
        try {
            step.run();
            return true;
        } catch (SettingsException e) {
            tree.report(e.mistakes());
        } catch (IllegalArgumentException e) {
            tree.report(List.of(where + e.getMessage()));
        }
        return false;
    }
}
