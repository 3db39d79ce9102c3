package stage

import (
	"context"
	"reflect"
)

// A Planner prepares the folder work for a job that reads inputs and writes out.
type Planner[Options any] func(ctx context.Context, work, out string, inputs []string, taskSize int64, options Options) error

var planners = map[reflect.Type]any{}

// RegisterPlanner lets a public package offer its planner to the program without
// exporting it. Call it from init.
func RegisterPlanner[Options any](plan Planner[Options]) { planners[reflect.TypeFor[Options]()] = plan }

// PlanTasks calls the Planner that was registered for this type of options.
func PlanTasks[Options any](ctx context.Context, work, out string, inputs []string, taskSize int64, options Options) error {
	return planners[reflect.TypeFor[Options]()].(Planner[Options])(ctx, work, out, inputs, taskSize, options)
}
