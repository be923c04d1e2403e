package dev.resilience.internal.methods;

import dev.resilience.core.Kind;
import dev.resilience.core.spi.Engine;
import dev.resilience.core.spi.NamedGuard;
import dev.resilience.core.spi.settings.Durations;
import dev.resilience.core.spi.settings.SettingValue;
import dev.resilience.core.spi.settings.SettingsException;
import dev.resilience.internal.settings.SettingsTree;
import java.util.ArrayList;
import java.util.Collection;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;

/** Compiles a method's declarations into its guards. Mistakes go to the report, and checking continues. */
record MethodPlanner(SettingsTree tree, Engine engine, ConfigurableListableBeanFactory beans, Consumer<String> report) {
    private static final String FALLBACK = "fallback";

    List<BoundGuard> bind(
            GuardedMethod method, Function<Declaration, Map<String, SettingValue>> merge, ScopedBeans scoped) {
        IdentityHashMap<Declaration, Map<String, SettingValue>> merged =
                new IdentityHashMap<>(method.declarations.size());
        Function<Declaration, Map<String, SettingValue>> settings = own -> merged.computeIfAbsent(own, merge);
        Consumer<String> ofMethod = mistake -> report.accept(method + ": " + mistake);
        List<BoundGuard> guards = new ArrayList<>();
        SettingValue fallback = fallbackOf(method, settings);
        for (Declaration declaration : method.declarations) {
            Map<String, SettingValue> stated = new LinkedHashMap<>(settings.apply(declaration));
            // A feature serves the fallback whichever guard names it, so that it is counted and overload control knows
            // of it.
            if (fallback != null && (declaration.kind().is(Kind.FEATURE) || stated.containsKey(FALLBACK))) {
                stated.put(FALLBACK, fallback);
            }
            // Such a call is guarded on its caller's thread, so a wait would block a dispatcher.
            if (ReturnShape.lacksLibrary(method.method) && waits(stated.get("max-wait"))) {
                report.accept(method + ": max-wait would block the coroutine's thread: "
                        + ReturnShape.adviceOn(method.method));
            }
            MethodSite site = new MethodSite(method, declaration, beans, scoped, ofMethod);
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
            engine.mistakesIn(guard.settings()).forEach(ofMethod);
            IneffectiveSettings.in(guard, settings.apply(guard.declaration()), guards, tree)
                    .forEach(ofMethod);
        }
        TargetFallbacks.Fallback inTarget = MethodSite.fallbackInTarget(method, beans);
        if (inTarget != null && !guards.isEmpty()) {
            BoundGuard first = guards.get(0);
            guards.set(0, new BoundGuard(first.declaration(), inTarget.moveOutside(first.binding(), fallback == null)));
        }
        return guards;
    }

    void checkFallbackCycles(Stream<GuardedMethod> all, Stream<GuardedMethod> starts) {
        attempt(() -> FallbackCycles.in(all, starts, beans).forEach(report), "");
    }

    private static boolean waits(@Nullable SettingValue maxWait) {
        try {
            return maxWait != null && !Durations.parse(maxWait.text()).isZero();
        } catch (IllegalArgumentException e) {
            return false; // Binding reports the bad value.
        }
    }

    /** The method's one fallback, if any. One from {@code resilience.defaults} counts only where no other is named. */
    private @Nullable SettingValue fallbackOf(
            GuardedMethod method, Function<Declaration, Map<String, SettingValue>> settings) {
        Map<FallbackReference, SettingValue> own = new LinkedHashMap<>();
        Map<FallbackReference, SettingValue> defaults = new LinkedHashMap<>();
        for (Declaration declaration : method.declarations) {
            SettingValue stated = settings.apply(declaration).get(FALLBACK);
            if (stated != null && !stated.text().isBlank()) {
                boolean isDefault =
                        stated.equals(tree.defaults(declaration.kind()).get(FALLBACK));
                (isDefault ? defaults : own).putIfAbsent(FallbackReference.parse(stated.text()), stated);
            }
        }
        Collection<SettingValue> named = (own.isEmpty() ? defaults : own).values();
        if (named.size() > 1) {
            report.accept(method + ": it has different fallbacks: "
                    + named.stream()
                            .map(each -> "\"" + each.text() + "\" (" + each.origin() + ")")
                            .collect(Collectors.joining(" and "))
                    + ". A method has one fallback, which serves for all of its guards. To tell causes apart, overload it"
                    + " by the type of exception.");
        }
        return named.stream().findFirst().orElse(null);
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
