// Runs the scoring half of the original SPICE on given tuples, for test_spice.py.
// Each input line is JSON: [the candidate's tuples, all references' tuples].

import edu.anu.spice.SceneGraph;
import edu.anu.spice.SpiceStats;
import edu.anu.spice.TupleFilter;
import edu.cmu.meteor.aligner.SynonymDictionary;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.net.URL;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.json.simple.JSONValue;

@SuppressWarnings("unchecked")
public class SpiceOracle {
    public static void main(String[] arguments) throws Exception {
        URL exceptions = SynonymDictionary.class.getResource("/synonym/english.exceptions");
        SynonymDictionary synonyms = new SynonymDictionary(
            exceptions, new URL(exceptions, "english.synsets"), new URL(exceptions, "english.relations"));
        Map<String, TupleFilter> filters = new HashMap<>();
        filters.put("Object", TupleFilter.objectFilter);
        filters.put("Attribute", TupleFilter.attributeFilter);
        filters.put("Relation", TupleFilter.relationFilter);
        filters.put("Cardinality", TupleFilter.cardinalityFilter);
        filters.put("Color", TupleFilter.colorFilter);
        filters.put("Size", TupleFilter.sizeFilter);
        SpiceStats stats = new SpiceStats(filters, true);
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
        for (String line; (line = input.readLine()) != null; ) {
            List<SceneGraph> graphs = new ArrayList<>();
            for (List<List<String>> side : (List<List<List<String>>>) JSONValue.parse(line)) {
                SceneGraph graph = new SceneGraph(synonyms, true);
                side.forEach(tuple -> graph.addTuple(new ArrayList<>(tuple)));
                graphs.add(graph);
            }
            stats.score(0, graphs.get(0), graphs.get(1), true);
        }
        System.out.println(stats.toJSONString());
    }
}
