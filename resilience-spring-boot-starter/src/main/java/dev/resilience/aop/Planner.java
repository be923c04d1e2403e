package dev.resilience.aop;

import dev.resilience.config.SettingsTree;
import dev.resilience.core.internal.HandlerRefusal;
import dev.resilience.core.internal.NamedPolicy;
import dev.resilience.core.internal.Policy;
import dev.resilience.core.internal.Registry;
import dev.resilience.core.internal.Site;
import dev.resilience.core.settings.GuardSettings;
import dev.resilience.core.settings.SettingsException;
import dev.resilience.core.settings.Stated;
import dev.resilience.core.timeout.TimeLimit;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;

/** Compiles a method's declarations into its plan. A mistake goes to the start-up report, and the check goes on. */
record Planner(SettingsTree tree, Registry registry, ConfigurableListableBeanFactory beans) {
    void plan(GuardedMethod method, Function<Declaration, Map<String, Stated>> settings) {
        List<BoundGuard> guards = new ArrayList<>();
        for (Declaration declaration : method.declarations) {
            Map<String, Stated> stated = settings.apply(declaration);
            MethodSite site = new MethodSite(
                    method, declaration, beans, mistake -> tree.report(List.of(method + ": " + mistake)));
            Optional<NamedPolicy<?>> policy = registry.find(declaration.kind(), declaration.name());
            if (method.shape != Shape.BLOCKING
                    && policy.orElse(null) instanceof TimeLimit timeout
                    && timeout.settings().detach()) {
                tree.report(List.of(method + ": detach is for methods that block. A future's or a publisher's work"
                        + " is on another thread already, so remove detach."));
            }
            if (policy.isEmpty()
                    || !attempt(
                            () -> guards.add(bind(method, declaration, policy.get(), stated, site)), method + ": ")) {
                site.checkAnyway(stated);
            }
        }
        for (BoundGuard guard : guards) {
            IneffectiveSettings.in(guard, settings.apply(guard.declaration()), guards, tree)
                    .forEach(mistake -> tree.report(List.of(method + ": " + mistake)));
        }
        if (tree.mistakes().isEmpty()) {
            method.use(registry.engine(), guards);
        }
    }

    private static <S extends GuardSettings> BoundGuard bind(
            GuardedMethod method,
            Declaration declaration,
            NamedPolicy<S> policy,
            Map<String, Stated> stated,
            Site site) {
        S own = policy.schema().bind(policy.key(), stated);
        List<Policy.Placed> policies = new ArrayList<>(policy.policies(own, site));
        if (Controllers.handlesRequests(method.type, method.method)) {
            policies.add(HandlerRefusal.REPORTER); // A plan keeps one of them.
        }
        return new BoundGuard(declaration, own, policies);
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
