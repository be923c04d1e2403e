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
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;

/** Compiles a method's declarations into its guards. Mistakes go to the report, and checking continues. */
record MethodPlanner(SettingsTree tree, Engine engine, ConfigurableListableBeanFactory beans, Consumer<String> report) {
    List<BoundGuard> bind(GuardedMethod method, Function<Declaration, Map<String, SettingValue>> settings) {
        List<BoundGuard> guards = new ArrayList<>();
        for (Declaration declaration : method.declarations) {
            Map<String, SettingValue> stated = settings.apply(declaration);
            MethodSite site =
                    new MethodSite(method, declaration, beans, mistake -> report.accept(method + ": " + mistake));
            Optional<NamedGuard<?>> named = engine.find(declaration.kind(), declaration.name());
            if (named.isEmpty()
                    || !attempt(
                            () -> guards.add(
                                    new BoundGuard(declaration, named.get().bind(stated, site))),
                            method + ": ")) {
                site.checkAnyway(stated);
            }
        }
        for (BoundGuard guard : guards) {
            Stream.concat(
                            engine.mistakesIn(guard.settings()).stream(),
                            IneffectiveSettings.in(guard, settings.apply(guard.declaration()), guards, tree).stream())
                    .forEach(mistake -> report.accept(method + ": " + mistake));
        }
        return guards;
    }

    /** Runs the step and reports its mistakes. Returns true if it had none. */
    boolean attempt(Runnable step, String where) {
        try {
            step.run();
            return true;
        } catch (SettingsException e) {
            e.mistakes().forEach(report);
        } catch (IllegalArgumentException e) {
            report.accept(where + e.getMessage());
        }
        return false;
    }
}
