package dev.resilience.internal.methods;

import dev.resilience.core.spi.settings.Names;
import dev.resilience.internal.kotlin.Signatures;
import dev.resilience.internal.kotlin.ValueClass;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;
import org.springframework.expression.Expression;
import org.springframework.expression.ParseException;
import org.springframework.expression.spel.SpelCompilerMode;
import org.springframework.expression.spel.SpelEvaluationException;
import org.springframework.expression.spel.SpelMessage;
import org.springframework.expression.spel.SpelNode;
import org.springframework.expression.spel.SpelParserConfiguration;
import org.springframework.expression.spel.ast.Assign;
import org.springframework.expression.spel.ast.CompoundExpression;
import org.springframework.expression.spel.ast.InlineMap;
import org.springframework.expression.spel.ast.MethodReference;
import org.springframework.expression.spel.ast.PropertyOrFieldReference;
import org.springframework.expression.spel.ast.StringLiteral;
import org.springframework.expression.spel.ast.VariableReference;
import org.springframework.expression.spel.standard.SpelExpressionParser;
import org.springframework.expression.spel.support.StandardEvaluationContext;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;
import org.springframework.util.StringUtils;

/**
 * A SpEL expression over a method's arguments or its result, checked against their declared types. Each {@code #name}
 * is rewritten to an index into an array of values, so that a call needs no evaluation context of its own. If any step
 * of a property path is null, the result is null.
 */
final class TypedExpression {
    /**
     * Never compiles, whatever {@code spring.expression.compiler.mode} says. Compiled code gives other answers: it does
     * not convert a map's key, and it converts a number to the type of the first numbers that it saw.
     */
    @SuppressWarnings("deprecation") // Spring 6 lacks its replacement.
    private static final SpelExpressionParser PARSER =
            new SpelExpressionParser(new SpelParserConfiguration(SpelCompilerMode.OFF, null));

    private static final Set<SpelMessage> NULL_DEREFERENCES = Set.of(
            SpelMessage.PROPERTY_OR_FIELD_NOT_READABLE_ON_NULL,
            SpelMessage.METHOD_CALL_ON_NULL_OBJECT_NOT_ALLOWED,
            SpelMessage.CANNOT_INDEX_INTO_NULL_VALUE);

    private final StandardEvaluationContext context = new StandardEvaluationContext();
    private final String description;
    private final Variables variables;
    /** The nodes to rewrite, last first: variables, and steps into a value class. */
    private final SortedMap<Integer, SpelNode> rewritten = new TreeMap<>(Comparator.reverseOrder());

    /**
     * The nodes that give an unboxed value class. A step to its property is left out, since that is the value itself.
     */
    private final Map<SpelNode, ValueClass> unboxed = new HashMap<>();

    private final List<Method> getters = new ArrayList<>();
    private final Class<?> type;
    private final Expression expression;

    /**
     * The variable's index if the expression is only a variable and a chain of getters, which needs no SpEL. Otherwise
     * -1.
     */
    private final int directIndex;

    /** The variables that an expression may name. */
    interface Variables {
        /**
         * The index of this variable's value.
         *
         * @throws IllegalArgumentException if there is no such variable
         */
        int indexOf(String name);

        ResolvableType typeAt(int index);

        /** The Kotlin value class whose content this variable holds, if any. */
        @Nullable
        ValueClass valueClassAt(int index);

        /** How to correct a name that lacks its {@code #}. */
        String adviceOn(String bareName);
    }

    TypedExpression(String setting, String text, Variables variables) {
        this.description = setting + " \"" + text + "\"";
        this.variables = variables;
        SpelNode root = parse(text);
        if (root instanceof StringLiteral && text.contains("#")) {
            throw new IllegalArgumentException(
                    description + " is the same text for every call. Remove the quotes around it.");
        }
        type = check(root, true).toClass();
        SpelNode first = root instanceof CompoundExpression ? root.getChild(0) : root;
        boolean chain = first instanceof VariableReference
                && IntStream.range(0, root.getChildCount())
                        .allMatch(i -> root.getChild(i).getChildCount() == 0)
                && getters.size() == Math.max(0, root.getChildCount() - 1);
        directIndex = chain ? index(first) : -1;
        StringBuilder indexed = new StringBuilder(text);
        rewritten.forEach((start, node) -> {
            if (node instanceof VariableReference) {
                indexed.replace(start, node.getEndPosition(), "#root[" + index(node) + "]");
            } else {
                int dot = text.lastIndexOf('.', start);
                indexed.delete(text.charAt(dot - 1) == '?' ? dot - 1 : dot, node.getEndPosition());
            }
        });
        expression = PARSER.parseExpression(indexed.toString());
    }

    private SpelNode parse(String text) {
        try {
            return PARSER.parseRaw(text).getAST();
        } catch (ParseException | IllegalStateException e) {
            throw new IllegalArgumentException(description + " is not a valid expression: " + e.getMessage(), e);
        }
    }

    /** The declared type of the result, or Object if it is unknown. */
    Class<?> type() {
        return type;
    }

    private int index(SpelNode variable) {
        try {
            return variables.indexOf(variable.toStringAST().substring(1));
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(description + ": " + e.getMessage(), e);
        }
    }

    /** {@code atRoot} is false inside a selection or projection, where a bare name is a property of the element. */
    private ResolvableType check(SpelNode node, boolean atRoot) {
        if (node instanceof VariableReference && (atRoot || !node.toStringAST().equals("#this"))) {
            rewritten.put(node.getStartPosition(), node);
            unboxed.compute(node, (key, none) -> variables.valueClassAt(index(node)));
            return variables.typeAt(index(node));
        }
        if (node instanceof PropertyOrFieldReference bare && atRoot) {
            throw new IllegalArgumentException(description + ": " + variables.adviceOn(bare.getName()));
        }
        if (node instanceof Assign) {
            throw new IllegalArgumentException(description + ": = would change the value. To compare, write ==.");
        }
        ResolvableType type = ResolvableType.NONE;
        for (int i = 0; i < node.getChildCount(); i++) {
            boolean step = node instanceof CompoundExpression && i > 0;
            boolean mapKey = node instanceof InlineMap && i % 2 == 0;
            ResolvableType child = check(node.getChild(i), atRoot && !step && !mapKey);
            if (!step) {
                type = child;
            } else if (node.getChild(i) instanceof PropertyOrFieldReference property
                    && isContentOf(node.getChild(i - 1), property)) {
                rewritten.put(property.getStartPosition(), property);
            } else {
                type = member(type, node.getChild(i));
            }
        }
        return node instanceof CompoundExpression ? type : ResolvableType.NONE;
    }

    private boolean isContentOf(SpelNode receiver, PropertyOrFieldReference property) {
        ValueClass valueClass = unboxed.get(receiver);
        return valueClass != null
                && !valueClass.isResult()
                && valueClass.property().getName().equals(property.getName());
    }

    private ResolvableType member(ResolvableType of, SpelNode step) {
        Class<?> receiver = ClassUtils.resolvePrimitiveIfNecessary(of.toClass());
        String name = step instanceof PropertyOrFieldReference property
                ? property.getName()
                : step instanceof MethodReference method ? method.getName() : null;
        if (name == null || receiver == Object.class || receiver.isArray()) {
            return ResolvableType.NONE;
        }
        List<String> spellings = step instanceof MethodReference
                ? List.of(name)
                : List.of(name, "get" + StringUtils.capitalize(name), "is" + StringUtils.capitalize(name));
        List<Method> methods = Stream.concat(Stream.of(receiver.getMethods()), Stream.of(Object.class.getMethods()))
                .filter(method -> !method.isBridge())
                .distinct()
                .toList();
        List<Method> found = methods.stream()
                .filter(method ->
                        spellings.contains(step instanceof MethodReference ? method.getName() : Signatures.name(method))
                                && (method.isVarArgs() || method.getParameterCount() == step.getChildCount()))
                .toList();
        if (found.size() == 1
                && found.get(0).getParameterCount() == 0
                && found.get(0).trySetAccessible()) {
            getters.add(found.get(0));
        }
        if (found.size() == 1) {
            unboxed.compute(step, (key, none) -> Signatures.unboxedValueClass(found.get(0), Signatures.RESULT));
        }
        if (!found.isEmpty()) {
            return found.size() == 1 ? ResolvableType.forMethodReturnType(found.get(0), receiver) : ResolvableType.NONE;
        }
        return Stream.of(receiver.getFields())
                .filter(field -> field.getName().equals(name))
                .findFirst()
                .map(ResolvableType::forField)
                .orElseThrow(() -> new IllegalArgumentException(description + ": " + receiver.getSimpleName()
                        + " has no public \"" + name + "\"."
                        + Names.suggest(
                                name,
                                methods.stream()
                                        .filter(method -> method.getParameterCount() == 0
                                                && method.getDeclaringClass() != Object.class)
                                        .map(method -> StringUtils.uncapitalize(
                                                Signatures.name(method).replaceFirst("^(get|is)(?=[A-Z])", "")))
                                        .toList())));
    }

    @Nullable
    Object evaluate(@Nullable Object[] values) {
        if (directIndex >= 0) {
            Object value = values[directIndex];
            for (int i = 0; i < getters.size() && value != null; i++) {
                value = ReflectionUtils.invokeMethod(getters.get(i), value);
            }
            return value;
        }
        try {
            return expression.getValue(context, values);
        } catch (SpelEvaluationException e) {
            if (NULL_DEREFERENCES.contains(e.getMessageCode())) {
                return null;
            }
            throw e;
        }
    }
}
