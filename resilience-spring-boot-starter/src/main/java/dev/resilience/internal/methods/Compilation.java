package dev.resilience.internal.methods;

import dev.resilience.core.spi.Engine;
import dev.resilience.core.spi.GuardKind;
import dev.resilience.core.spi.NamedGuard;
import dev.resilience.core.spi.settings.SettingValue;
import dev.resilience.core.spi.settings.SettingsException;
import dev.resilience.internal.settings.SettingsTree;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/**
 * One pass that defines the guards of some classes and builds their methods' plans, under {@link GuardCompiler}'s lock.
 */
final class Compilation {
    private static final Log LOG = LogFactory.getLog(GuardCompiler.class);

    private final MethodPlanner planner;
    private final Engine engine;
    private final StatedSettings settings;
    private final GuardUsages usages;
    private final RuleUsages ruleUsages;

    /** The guards that this pass defines or updates. */
    private final Set<SettingsTree.Id> ids = new LinkedHashSet<>();

    Compilation(MethodPlanner planner, StatedSettings settings, RuleUsages ruleUsages) {
        this.planner = planner;
        this.engine = planner.engine();
        this.settings = settings;
        this.usages = settings.usages();
        this.ruleUsages = ruleUsages;
    }

    /** Compiles these classes and the guards that only clients use. No plan is installed once there is a mistake. */
    void atStartUp(List<GuardedClass> found) {
        found.forEach(this::add);
        usages.forEach((id, usage) -> {
            if (usage.uses.isEmpty() && defined(engine, usage.kind, usage.name).isEmpty()) {
                ids.add(id);
            }
        });
        define(NamedGuard::restate);
        Map<GuardedMethod, List<BoundGuard>> bound = bind();
        if (planner.tree().mistakes().isEmpty()) {
            install(bound);
        }
        found.forEach(GuardedClass::markCompiled);
    }

    /**
     * Compiles a class of a running application. It is first checked without touching the guards and plans that are in
     * use. If it has a mistake it is forgotten, so each attempt to create its bean finds that mistake again.
     *
     * @param mistakes where the planner puts what it finds
     */
    void late(GuardedClass type, Set<String> mistakes) {
        Set<SettingsTree.Id> earlier = usages.ids();
        try {
            add(type);
            define((guard, stated) -> guard.validate(stated, guard.changes()));
            Map<GuardedMethod, List<BoundGuard>> bound = bind();
            if (mistakes.isEmpty()) {
                bound.keySet().retainAll(type.declared);
                bound.forEach((method, guards) -> method.use(engine, guards));
                planner.checkFallbackCycles(usages.methods(), type.declared.stream());
            }
            if (mistakes.isEmpty()) {
                define(NamedGuard::restate);
                bound = bind();
            }
            if (!mistakes.isEmpty()) {
                throw new SettingsException(mistakes);
            }
            install(bound);
            type.markCompiled();
        } finally {
            if (!type.isCompiled()) {
                usages.remove(type.declared, earlier);
            }
        }
    }

    private void add(GuardedClass type) {
        type.mistakes.forEach(planner.report());
        for (GuardedMethod method : type.declared) {
            for (Declaration declaration : method.declarations) {
                usages.addMethod(method, declaration, engine);
                ids.add(declaration.id());
            }
        }
    }

    /** Defines each guard, or passes its settings to {@code ifDefined}. */
    private void define(BiConsumer<NamedGuard<?>, Map<String, SettingValue>> ifDefined) {
        for (SettingsTree.Id id : ids) {
            GuardUsage usage = usages.get(id);
            usage.disagreements().forEach(planner.report());
            if (planner.tree().isFaulty(id)) {
                continue;
            }
            Map<String, SettingValue> stated = settings.ofGuard(id);
            String where = usage.uses.isEmpty() ? "" : usage.uses.get(0).method() + ": ";
            NamedGuard<?> known = defined(engine, usage.kind, usage.name).orElse(null);
            if (known == null) {
                planner.attempt(() -> noteUsers(id, engine.define(usage.kind, usage.name, stated)), where);
            } else {
                planner.attempt(() -> ifDefined.accept(known, stated), where);
                noteUsers(id, known);
            }
        }
    }

    private void noteUsers(SettingsTree.Id id, NamedGuard<?> guard) {
        ruleUsages.setOnlyForRules(
                guard, usages.isOnlyForRules(id) && !guard.settings().standalone());
    }

    /** A guard that a change has created is not defined yet: its first method or client takes it over. */
    static Optional<NamedGuard<?>> defined(Engine engine, GuardKind kind, String name) {
        return engine.find(kind, name).filter(guard -> !engine.isProvisional(guard));
    }

    /** Binds every method that uses one of the guards. */
    private Map<GuardedMethod, List<BoundGuard>> bind() {
        Map<GuardUsage, Map<String, SettingValue>> shared = new HashMap<>();
        Function<Declaration, Map<String, SettingValue>> ofMethod = own -> settings.ofMethod(
                own, shared.computeIfAbsent(usages.get(own.id()), GuardUsage::sharedWithoutExpressions));
        Map<GuardedMethod, List<BoundGuard>> bound = new LinkedHashMap<>();
        Set<GuardedMethod> affected = new LinkedHashSet<>();
        ids.forEach(id -> usages.get(id).uses.forEach(use -> affected.add(use.method())));
        ScopedBeans scoped = new ScopedBeans(planner.beans());
        affected.forEach(method -> bound.put(method, planner.bind(method, ofMethod, scoped)));
        return bound;
    }

    private void install(Map<GuardedMethod, List<BoundGuard>> bound) {
        bound.forEach((method, guards) -> method.use(engine, guards));
        SelfCalls.in(bound.keySet()).forEach(LOG::warn);
    }
}
