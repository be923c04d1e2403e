package dev.resilience.aop;

import dev.resilience.config.SettingsTree;
import dev.resilience.core.internal.NamedPolicy;
import dev.resilience.core.internal.Plan;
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
        List<Policy.Placed> policies = new ArrayList<>();
        List<Class<? extends Throwable>> ignored = new ArrayList<>();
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
                    || !attempt(() -> bind(policy.get(), stated, site, policies, ignored), method + ": ")) {
                site.checkAnyway(stated);
            }
        }
        if (tree.mistakes().isEmpty()) {
            method.use(new Plan(registry.engine(), policies, ignored));
        }
    }

    private static <S extends GuardSettings> void bind(
            NamedPolicy<S> policy,
            Map<String, Stated> stated,
            Site site,
            List<Policy.Placed> policies,
            List<Class<? extends Throwable>> ignored) {
        S own = policy.schema().bind(policy.key(), stated);
        policies.addAll(policy.policies(own, site));
        ignored.addAll(own.ignore());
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
